"""Running totals of a table's values, in bounded memory."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import lengthened
from scrapeqc.profiling.digits import spelled_bytes
from scrapeqc.profiling.distinct import DistinctKeys, Room
from scrapeqc.profiling.model import FieldProfile
from scrapeqc.profiling.sampling import Sampler
from scrapeqc.reading.batches import Batch, Column, Consumer
from scrapeqc.reading.cells import EXACT, Kind
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.query import Query
from scrapeqc.reading.sources import Table

# Sums are kept scaled by a power of two, which is exact, so that they cannot overflow.
_SCALE = 2.0**-40
_LARGEST_SQUARED = 1e140


class Moments:
    def __init__(self) -> None:
        self.count = 0
        self._sum = self._squares = 0.0

    def add(self, values: NDArray[np.float64], count: int) -> None:
        """Beside `count` values, the array may hold zeros."""
        self.count += count
        squares = float(np.einsum("i,i", values, values))
        if squares < _LARGEST_SQUARED**2:
            total = float(values.sum()) * _SCALE
        else:
            total = float((values * _SCALE).sum())
            squares = float(np.square(values.clip(-_LARGEST_SQUARED, _LARGEST_SQUARED)).sum())
        self._sum += total
        self._squares += squares

    @property
    def mean(self) -> float:
        return self._sum / self.count / _SCALE

    @property
    def spread(self) -> float:
        """Only roughly, where it is under a millionth of the mean."""
        return math.sqrt(
            max(0.0, self._squares / self.count - min(abs(self.mean), _LARGEST_SQUARED) ** 2)
        )


class FieldTally:
    def __init__(self, keys: DistinctKeys) -> None:
        self._filled = 0
        self._last_filled_row = -1
        self._keys = keys
        self.number_bytes = 0
        self._sizes: dict[Kind, Moments] = defaultdict(Moments)

    def add(self, rows: NDArray[np.int64], column: Column, in_list: bool) -> None:
        left = int(np.count_nonzero(column.kind))
        if not left:
            return
        if in_list:
            rows = rows[column.kind > 0]
            self._filled += int(np.count_nonzero(np.diff(rows, prepend=self._last_filled_row)))
            self._last_filled_row = int(rows[-1])
        else:
            self._filled += left
        self._keys.add(column.key)
        if column.only:
            self._sizes[column.only].add(column.size, left)
            if column.only == Kind.NUMBER:
                # Each empty value stands there as a 0, which is one byte.
                self.number_bytes += spelled_bytes(column.size) - (len(column.size) - left)
            return
        for kind in list(Kind)[1:]:
            if left and (chosen := column.kind == kind.value).any():
                sizes = column.size[chosen]
                self._sizes[kind].add(sizes, len(sizes))
                if kind == Kind.NUMBER:
                    self.number_bytes += spelled_bytes(sizes[np.abs(sizes) < EXACT])
                left -= len(sizes)

    def profile(self, table: str | None) -> FieldProfile:
        by_kind = {kind.name.lower(): self._sizes[kind] for kind in sorted(self._sizes)}
        types = {name: moments.count for name, moments in by_kind.items()}
        field = FieldProfile(self._filled, self._keys.count(), types, table=table)
        if field.type:
            field.average, field.spread = by_kind[field.type].mean, by_kind[field.type].spread
        return field


class TableTally:
    def __init__(
        self, table: Table, scratch: Path, sampler: Sampler, guest: Consumer | None
    ) -> None:
        self._guest = guest
        self.rows = 0
        self._other_bytes = 0
        self.sampler = sampler
        self.rows_by_part: dict[Part, int] = {}
        room = Room(scratch_file(scratch), len(table.fields))
        self.fields = {f: FieldTally(DistinctKeys(room)) for f in table.fields}
        self._record_keys = np.zeros(0, np.uint64)

    def sampled(self, part: Part, query: Query) -> str:
        return self.sampler.condition(part, query)

    def add(self, batch: Batch) -> None:
        end = int(batch.rows[-1]) + 1
        self.rows_by_part[batch.part] = self.rows_by_part.get(batch.part, 0) + max(
            0, end - self.rows
        )
        self.rows = max(self.rows, end)
        if end > len(self._record_keys):
            self._record_keys = lengthened(self._record_keys, end)
        self._other_bytes += batch.value_bytes
        self.sampler.add(batch)
        if self._guest:
            self._guest.add(batch)
        record_keys = self._record_keys[int(batch.rows[0]) : end]
        for field, column in batch.columns.items():
            self.fields[field].add(batch.rows, column, in_list=bool(field.list_path))
            if len(field.path) == 1:
                record_keys += column.key * field.salt

    @property
    def value_bytes(self) -> int:
        return self._other_bytes + sum(field.number_bytes for field in self.fields.values())

    def repeated(self) -> int:
        """Records that equal an earlier one in every field. It ends the tally."""
        keys = self._record_keys[: self.rows]
        keys.sort()
        return int(np.count_nonzero(keys[1:] == keys[:-1]))
