"""Running totals of a table's values, in memory that grows only with its distinct values."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from scrapeqc.profiling.model import FieldProfile
from scrapeqc.reading.cells import Kind
from scrapeqc.reading.fields import Field
from scrapeqc.reading.scan import Batch, Column

# Sums are kept scaled by a power of two, which is exact, so that they cannot overflow.
_SCALE = 2.0**-40
_LARGEST_SQUARED = 1e140


class DistinctKeys:
    def __init__(self) -> None:
        self._chunks: list[NDArray[np.uint64]] = []
        self._merged = self._pending = 0

    def add(self, keys: NDArray[np.uint64]) -> None:
        """Takes the array over."""
        self._chunks.append(_distinct(keys))
        self._pending += len(self._chunks[-1])
        # Merging only when the size has tripled keeps the total work near that of one sort.
        if self._pending > max(2**20, 2 * self._merged):
            self._merge()

    def __len__(self) -> int:
        self._merge()
        return self._merged

    def _merge(self) -> None:
        if len(self._chunks) > 1:
            keys, self._chunks = np.concatenate(self._chunks), []
            self._chunks = [_distinct(keys)]
        self._merged, self._pending = sum(map(len, self._chunks)), 0


def _distinct(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys.sort()
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return keys if first.all() else keys[first]


class Moments:
    def __init__(self) -> None:
        self.count = 0
        self._sum = self._squares = 0.0
        self._origin: float | None = None

    def add(self, values: NDArray[np.float64]) -> None:
        self.count += len(values)
        self._sum += float((values * _SCALE).sum())
        values = values.clip(-_LARGEST_SQUARED, _LARGEST_SQUARED)
        if self._origin is None:
            self._origin = float(values[0])
        values -= self._origin
        self._squares += float(np.square(values, out=values).sum())

    @property
    def mean(self) -> float:
        return self._sum / self.count / _SCALE

    @property
    def spread(self) -> float:
        shift = min(abs(self.mean - (self._origin or 0)), _LARGEST_SQUARED)
        return math.sqrt(max(0.0, self._squares / self.count - shift**2))


class FieldTally:
    def __init__(self) -> None:
        self._filled = 0
        self._last_filled_row = -1
        self._keys = DistinctKeys()
        self._sizes: dict[Kind, Moments] = defaultdict(Moments)

    def add(self, rows: NDArray[np.int64], column: Column, in_list: bool) -> None:
        filled = column.kind != Kind.EMPTY.value
        left = int(np.count_nonzero(filled))
        if not left:
            return
        if in_list:
            rows = rows[filled]
            self._filled += int(np.count_nonzero(np.diff(rows, prepend=self._last_filled_row)))
            self._last_filled_row = int(rows[-1])
        else:
            self._filled += left
        self._keys.add(column.key[filled])
        for kind in list(Kind)[1:]:
            if left and (chosen := column.kind == kind.value).any():
                sizes = column.size[chosen]
                self._sizes[kind].add(sizes)
                left -= len(sizes)

    def profile(self, table: str | None) -> FieldProfile:
        by_kind = {kind.name.lower(): self._sizes[kind] for kind in sorted(self._sizes)}
        types = {name: moments.count for name, moments in by_kind.items()}
        field = FieldProfile(self._filled, len(self._keys), types, table=table)
        if field.type:
            field.average, field.spread = by_kind[field.type].mean, by_kind[field.type].spread
        return field


class TableTally:
    def __init__(self) -> None:
        self.rows = 0
        self.value_bytes = 0
        self.fields: dict[Field, FieldTally] = defaultdict(FieldTally)

    def add(self, batch: Batch) -> None:
        self.rows = max(self.rows, int(batch.rows[-1]) + 1)
        self.value_bytes += batch.value_bytes
        for field, column in batch.columns.items():
            self.fields[field].add(batch.rows, column, in_list=bool(field.list_path))
