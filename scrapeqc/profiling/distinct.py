"""Counts distinct keys exactly, holding only a bounded number of them between batches."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

# For all the fields of a table together: 128 MiB.
KEYS_IN_MEMORY = 2**24


class DistinctKeys:
    def __init__(self, overflow: Path, most_held: int) -> None:
        """Keys beyond `most_held` go to the end of `overflow`, which counters may share."""
        self._overflow = overflow
        self._most_held = most_held
        self._held: list[Keys] = []
        self._held_count = 0
        self._written: list[tuple[int, int]] = []

    def add(self, keys: Keys) -> None:
        """0 is the key of empty values, and is not counted."""
        distinct = _distinct(keys.copy())
        self._held.append(distinct[int(len(distinct) and not distinct[0]) :])
        self._held_count += len(self._held[-1])
        if self._held_count > self._most_held:
            keys = _distinct(np.concatenate(self._held))
            self._held, self._held_count = [keys], len(keys)
            if 2 * len(keys) > self._most_held:
                with self._overflow.open("ab") as file:
                    self._written.append((file.seek(0, os.SEEK_END), len(keys)))
                    file.write(keys.data)
                self._held, self._held_count = [], 0

    def count(self) -> int:
        if not self._written and len(self._held) <= 1:
            return self._held_count
        keys = np.empty(self._held_count + sum(count for _, count in self._written), np.uint64)
        end = self._held_count
        np.concatenate(self._held or [keys[:0]], out=keys[:end])
        for offset, count in self._written:
            keys[end : end + count] = np.fromfile(self._overflow, np.uint64, count, offset=offset)
            end += count
        return int(np.count_nonzero(_firsts(keys)))


def _firsts(keys: Keys) -> NDArray[np.bool_]:
    """Sorts the keys, and marks the first of each value."""
    keys.sort()
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return first


def _distinct(keys: Keys) -> Keys:
    first = _firsts(keys)
    return keys if first.all() else keys[first]
