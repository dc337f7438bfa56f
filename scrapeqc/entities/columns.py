"""A table held whole, with each distinct value kept once."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.batches import Batch
from scrapeqc.reading.cells import Kind
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import Table

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Column:
    name: str
    # For each record, a position in `values`, or -1 where it is empty.
    codes: Codes
    # As first written. Of a very long text, the start and the end.
    values: list[str]
    # NaN for a value that is not a number.
    numbers: NDArray[np.float64]

    def text_at(self, row: int) -> str:
        return self.values[code] if (code := self.codes[row]) >= 0 else ""


def load_columns(table: Table) -> tuple[int, list[Column]]:
    """The number of records, and the fields outside lists."""
    parents = {field.path[:-1] for field in table.fields}
    loader = scan(table, lambda: _Loader(parents))
    columns = ((f, loader.column(f)) for f in table.fields if not f.list_path)
    return loader.rows, [own for field, own in columns if own.values or field.path not in parents]


class _Loader:
    def __init__(self, parents: set[KeyPath]) -> None:
        self._parents = parents
        self.rows = 0
        self._codes: dict[Field, list[tuple[int, Codes]]] = defaultdict(list)
        self._known: dict[Field, dict[int, int]] = defaultdict(lambda: {0: -1})
        self._values: dict[Field, list[str]] = defaultdict(list)
        self._numbers: dict[Field, list[NDArray[np.float64]]] = defaultdict(lambda: [np.empty(0)])

    def sampled(self, part: Part, query: Query) -> str:
        return "true"

    def add(self, batch: Batch) -> None:
        self.rows = max(self.rows, int(batch.rows[-1]) + 1)
        for field, column in batch.columns.items():
            if field.list_path:
                continue
            known, texts = self._known[field], batch.texts[field]
            start = len(known) - 1
            # The fields inside an object speak for it.
            keys = column.key * (
                (column.kind != Kind.OBJECT.value) | (field.path not in self._parents)
            )
            codes = np.array([known.setdefault(k, len(known) - 1) for k in keys.tolist()], np.int32)
            fresh = np.flatnonzero(codes >= start)
            firsts = fresh[np.unique(codes[fresh], return_index=True)[1]]
            self._codes[field].append((int(batch.rows[0]), codes))
            self._values[field] += [texts[at] for at in firsts.tolist()]
            is_number = column.kind[firsts] == Kind.NUMBER.value
            self._numbers[field].append(np.where(is_number, column.size[firsts], np.nan))

    def column(self, field: Field) -> Column:
        self._known.pop(field, None)
        codes = np.full(self.rows, -1, np.int32)
        for first_row, own in self._codes.pop(field, ()):
            codes[first_row : first_row + len(own)] = own
        return Column(field.name, codes, self._values[field], np.concatenate(self._numbers[field]))
