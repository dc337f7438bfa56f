"""Numbers that stand apart from the rest of a field's distribution."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scrapeqc.entities.columns import Column
from scrapeqc.entities.defaults.counting import Integers

Numbers = NDArray[np.float64]
_STOCK = re.compile(r"9+(\.9+)?|9+[678]|8{2,}|7{2,}|1900|255|32767|65535|2147483647|4294967295")
# Surveys use a few codes side by side: 97, 98, 99 or -7, -8, -9.
_MOST_CODES = 3


def find_sentinels(column: Column, counts: Integers, table: Sequence[Column]) -> dict[int, str]:
    codes = np.flatnonzero(np.isfinite(column.numbers))
    if len(codes) < max(3, len(counts) / 2):
        return {}
    numbers, positions = np.unique(column.numbers[codes], return_inverse=True)
    weights = np.bincount(positions, counts[codes]).astype(np.float64)
    low, high = _codes_below(numbers, weights), _codes_above(numbers, weights)
    reasons = dict.fromkeys(numbers[:low], "It is a lone negative number, apart from the rest.")
    end = len(numbers) - high
    reasons |= dict.fromkeys(numbers[end:], "It is a stock number, far above the rest.")
    numbers, weights = numbers[low:end], weights[low:end]
    if 0 in numbers:
        if _zero_is_apart(numbers, weights):
            reasons[0.0] = "The field's other numbers keep well away from zero."
        elif _is_origin(column, table):
            reasons[0.0] = "It is half of the point 0, 0."
    return {
        int(code): reason
        for number, reason in reasons.items()
        for code in np.flatnonzero(column.numbers == number)
    }


def _is_stock(number: float) -> bool:
    return bool(_STOCK.fullmatch(f"{abs(number):.12g}"))


def _codes_above(numbers: Numbers, weights: Numbers) -> int:
    for size in range(min(_MOST_CODES, len(numbers) - 2), 0, -1):
        rest, codes = numbers[:-size], numbers[-size:]
        if codes[0] < 9 or codes[0] == 1900 or not all(map(_is_stock, codes)):
            continue
        # Among prices such as 49 and 19.99, 999 is one more price.
        if np.mean([f"{n:.12g}".endswith("9") for n in rest[-50:]]) > 0.4:
            continue
        gap, span, count = codes[0] - rest[-1], rest[-1] - rest[0], weights[-size:].sum()
        is_spike = count >= max(3, 3 * weights[:-size][-5:].mean())
        is_scale = len(rest) <= 12 and span == len(rest) - 1 and gap >= 3
        is_far = gap > span * (0.5 if count > 1 else 5) and (len(rest) >= 8 or gap > 5 * span)
        if is_far or (is_scale and count > 1) or (is_spike and gap > 3 * np.diff(rest[-6:]).mean()):
            return size
    return 0


def _codes_below(numbers: Numbers, weights: Numbers) -> int:
    for size in range(min(_MOST_CODES, len(numbers) - 2), 0, -1):
        rest, codes, count = numbers[size:], numbers[:size], weights[:size].sum()
        gap, span = rest[0] - codes[-1], rest[-1] - rest[0]
        is_spike = count >= max(3, 3 * weights[size : size + 5].mean())
        if codes[-1] >= 0:
            continue
        stock = all(_is_stock(n) or n == -1 or n % 100 == 0 or n in (-128, -32768) for n in codes)
        if stock and codes[-1] <= -9 and gap > span * (0.3 if is_spike else 1 if count > 1 else 5):
            return size
        if rest[0] < 0 or len(rest) < 4 or count < 2 or (codes % 1).any():
            continue
        # A tail that fades out through zero, as temperatures do, is real.
        fades = gap <= 1 and count < 2 * weights[size] and weights[size] < weights[size:].max() / 2
        is_scale = gap == 1 and span <= 10 and (size > 1 or not is_spike)
        if not fades and not is_scale and (stock or weights[:size].min() >= 3 * weights[size]):
            return size
        if not fades and codes[-1] <= -7 and codes[0] >= -9:
            return size
    return 0


def _zero_is_apart(numbers: Numbers, weights: Numbers) -> bool:
    if numbers[-1] == 0:
        numbers, weights = -numbers[::-1], weights[::-1]
    if numbers[0] != 0 or len(numbers) < 9:
        return False
    rest, shares = numbers[1:], np.cumsum(weights[1:]) / weights[1:].sum()
    low, median = rest[np.searchsorted(shares, [0.05, 0.5])]
    if rest[0] < 3 * np.median(np.diff(rest[:20])):
        return False
    # Where most are zero, zero is the usual amount, unless the rest are as tight as years.
    if weights[0] > 0.6 * weights.sum():
        return bool(rest[0] > 0.8 * median)
    return bool(low >= 0.3 * median and rest[0] >= 0.05 * median)


def _is_origin(column: Column, table: Sequence[Column]) -> bool:
    if not holds_degrees(column):
        return False
    zeros = _zeros(column)
    others = (_zeros(other) for other in table if other is not column and holds_degrees(other))
    return any((zeros & other).sum() >= 0.9 * (zeros | other).sum() for other in others)


def _zeros(column: Column) -> NDArray[np.bool_]:
    return np.append(column.numbers == 0, False)[column.codes]


def holds_degrees(column: Column) -> bool:
    sizes = np.abs(column.numbers[:2000])
    sizes = sizes[sizes > 0]
    if len(sizes) < 3 or sizes.max() > 180:
        return False
    return bool((sizes.round(2) != sizes).mean() > 0.6 and sizes.max() > 1)
