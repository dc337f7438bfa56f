"""The bytes of numbers, against Python's own shortest spelling."""

import numpy as np
import pytest

from scrapeqc.profiling.digits import spelled_bytes

EDGES = [0.0, -0.0, 5e-324, 9.99e-5, 1e-4, 0.1 + 0.2, 999999999.999999, 1e9 + 0.5, 2.0**53, 1.7e308]


def spelled(number):
    return str(int(number)) if number.is_integer() else repr(number)


@pytest.mark.parametrize("number", EDGES)
def test_edges(number):
    for numbers in ([number], [-number], [number, 7.25]):
        assert spelled_bytes(np.array(numbers)) == sum(len(spelled(one)) for one in numbers)


def test_random_numbers():
    random = np.random.default_rng(0)
    for _ in range(2000):
        count = random.integers(20)
        sizes = 10.0 ** random.integers(-7, random.choice([2, 9, 22]), count)
        decimals = random.integers(random.choice([1, 3, 8, 20]), size=count).tolist()
        numbers = list(map(round, (random.uniform(-1, 1, count) * sizes).tolist(), decimals))
        expected = sum(len(spelled(number)) for number in numbers)
        assert spelled_bytes(np.array(numbers)) == expected, numbers
