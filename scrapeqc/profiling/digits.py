"""The bytes of numbers in their shortest spelling, so that 4.0 and 4 are of one size."""

import msgspec
import numpy as np
from numpy.typing import NDArray

_MOST_DECIMALS_TRIED = 6
# Below the first, Python writes an exponent. Above the second, rounding to decimals is inexact.
_LEAST_PLAIN, _MOST_ROUNDED = 1e-4, 1e9


def spelled_bytes(numbers: NDArray[np.float64]) -> int:
    total, rest = int(np.count_nonzero(numbers < 0)), np.abs(numbers)
    is_tiny = (rest < _LEAST_PLAIN) & (rest > 0)
    if is_tiny.any():
        total += sum(map(len, map(repr, rest[is_tiny].tolist())))
        rest = rest[~is_tiny]
    total += _whole_digits(rest)
    with np.errstate(over="ignore"):
        for decimals in range(_MOST_DECIMALS_TRIED):
            scale = 10.0**decimals
            goes_on = np.rint(rest * scale) / scale != rest
            count = int(np.count_nonzero(goes_on))
            if not decimals and count and rest.max() >= _MOST_ROUNDED:
                return total + _fraction_bytes(rest[goes_on])
            if not count:
                return total
            # The point comes with the first decimal.
            total += count if decimals else 2 * count
    return total + _fraction_bytes(rest[goes_on]) - count * (_MOST_DECIMALS_TRIED + 1)


def _whole_digits(numbers: NDArray[np.float64]) -> int:
    total, bound = len(numbers), 10
    while bound < 1e308 and (longer := int(np.count_nonzero(numbers >= float(bound)))):
        total, bound = total + longer, 10 * bound
    return total


def _fraction_bytes(numbers: NDArray[np.float64]) -> int:
    """The points and decimals of numbers that all have some."""
    commas_and_brackets = len(numbers) + 1
    return len(msgspec.json.encode(numbers.tolist())) - commas_and_brackets - _whole_digits(numbers)
