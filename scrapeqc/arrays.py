"""Growing and thinning large arrays, with no more memory than that needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Positions = NDArray[np.integer]

_GROWTH = 8
_MOST_SPARE_BYTES = 2**25


def lengthened(array: NDArray[Any], least: int, *, zeros: bool = True) -> NDArray[Any]:
    """A longer copy, in leaps: new pages are slow. Without `zeros`, its end takes none yet."""
    spare = max(min(_GROWTH * len(array), _MOST_SPARE_BYTES // array.itemsize), len(array) // 2)
    longer = (np.zeros if zeros else np.empty)(max(least, len(array) + spare), array.dtype)
    longer[: len(array)] = array
    return longer


def run_starts(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values differ from the one before."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Where each distinct value first appears, least value first, and each value's rank.

    `np.unique` gives the same by a stable sort, which takes several times as long.
    """
    order = np.argsort(values)
    starts, ranks = run_starts(values[order]), np.empty(len(values), np.int32)
    ranks[order] = np.cumsum(starts, dtype=np.int32) - 1
    return np.minimum.reduceat(order, np.flatnonzero(starts)), ranks


def distinct_in_order(values: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """The same, with values ranked by first appearance."""
    firsts, ranks = distinct(values)
    is_first = np.zeros(len(values), bool)
    is_first[firsts] = True
    return np.flatnonzero(is_first), (np.cumsum(is_first, dtype=np.int32) - 1)[firsts][ranks]
