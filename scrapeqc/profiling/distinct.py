"""Counts distinct keys exactly, holding only a bounded number of them between batches."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import lengthened, run_starts

Keys = NDArray[np.uint64]

# For all the fields of a table together: 128 MiB.
KEYS_IN_MEMORY = 2**24
_MOST_SLOTS = 2**16
# Remembering recent keys is given up for a field where more than this share is new.
_MOSTLY_NEW = 0.6


@dataclass
class Room:
    """What the counters of a table share: memory for so many keys, and a file for the rest."""

    overflow: Path
    counters: int
    keys: int = KEYS_IN_MEMORY
    taken: int = 0


class DistinctKeys:
    """Sorting is the costly part, so a key that was met lately is dropped before it."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._share = room.keys // room.counters
        self._held: Keys = np.empty(0, np.uint64)
        self._held_count = 0
        self._written: list[tuple[int, int]] = []
        self._slots = min(_MOST_SLOTS, 1 << (self._share // 8).bit_length())
        # The latest key for each value of the keys' low bits.
        self._recent: Keys | None = None
        self._added = 0

    def add(self, keys: Keys) -> None:
        """0 is the key of empty values, and is not counted."""
        earlier, self._added = self._added, self._added + len(keys)
        if earlier < self._slots // 4 <= self._added:
            self._recent = np.zeros(self._slots, np.uint64)
        fresh = keys if self._recent is None else self._unmet(self._recent, keys)
        if earlier > self._slots and len(fresh) > _MOSTLY_NEW * len(keys):
            self._recent = None
        self._hold(fresh)
        if self._room.taken > self._room.keys and self._held_count > self._share:
            self._make_room()

    def _hold(self, keys: Keys) -> None:
        start, end = self._held_count, self._held_count + len(keys)
        if end > len(self._held):
            self._held = lengthened(self._held[:start], end, zeros=False)
        self._held[start:end] = keys
        self._held_count = end
        self._room.taken += len(keys)

    def _make_room(self) -> None:
        held = self._held[: self._held_count]
        held.sort()
        keys = held[run_starts(held)]
        self._room.taken -= self._held_count
        self._held, self._held_count = np.empty(0, np.uint64), 0
        if 2 * len(keys) <= self._share:
            self._hold(keys)
            return
        with self._room.overflow.open("ab") as file:
            self._written.append((file.seek(0, os.SEEK_END), len(keys)))
            file.write(keys.data)

    def _unmet(self, recent: Keys, keys: Keys) -> Keys:
        low_bits = self._slots - 1
        met = recent.take(keys.view(np.int64) & low_bits, mode="wrap")
        fresh: Keys = keys.take((met != keys).nonzero()[0])
        # Equal values often come together, as the times of scraping do.
        fresh = fresh[run_starts(fresh)]
        recent[fresh.view(np.int64) & low_bits] = fresh
        return fresh

    def count(self) -> int:
        keys = self._held[: self._held_count]
        if self._written:
            held, end = keys, len(keys)
            keys = np.empty(end + sum(count for _, count in self._written), np.uint64)
            keys[:end] = held
            with self._room.overflow.open("rb") as file:
                for offset, count in self._written:
                    file.seek(offset)
                    end += file.readinto(keys[end : end + count].data) // keys.itemsize
        keys.sort()
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + int(keys[:1].any())
