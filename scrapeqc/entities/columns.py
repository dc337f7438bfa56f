"""A table held whole, with each distinct value kept once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import distinct
from scrapeqc.entities.packing import PackedTexts
from scrapeqc.reading.batches import Batch, Interest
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
    values: PackedTexts
    # NaN for a value that is not a number.
    numbers: NDArray[np.float64]

    def text_at(self, row: int) -> str:
        return self.values[code] if (code := self.codes.item(row)) >= 0 else ""


def load_columns(table: Table, only: Collection[str] | None = None) -> tuple[int, list[Column]]:
    """The number of records, and the fields outside lists, or `only` some of them."""
    parents = {field.path[:-1] for field in table.fields}
    loader = scan(table, lambda: _Loader(parents), Interest(only=only))
    fields = (f for f in table.fields if not f.list_path and (only is None or f.name in only))
    columns = ((field, loader.column(field)) for field in fields)
    return loader.rows, [own for field, own in columns if own.values or field.path not in parents]


class _Loader:
    def __init__(self, parents: set[KeyPath]) -> None:
        self._parents = parents
        self.rows = 0
        self._fields: dict[Field, _Growing] = defaultdict(_Growing)

    def sampled(self, part: Part, query: Query) -> str:
        return "true"

    def add(self, batch: Batch) -> None:
        self.rows = max(self.rows, int(batch.rows[-1]) + 1)
        for field, column in batch.columns.items():
            if field.list_path:
                continue
            # The fields inside an object speak for it.
            keys = column.key * (
                (column.kind != Kind.OBJECT.value) | (field.path not in self._parents)
            )
            own = self._fields[field]
            codes, firsts = own.keys.coded(keys)
            own.codes.append((int(batch.rows[0]), codes))
            own.values.extend(batch.texts[field](firsts))
            is_number = column.kind[firsts] == Kind.NUMBER.value
            own.numbers.append(np.where(is_number, column.size[firsts], np.nan))

    def column(self, field: Field) -> Column:
        own, codes = self._fields.pop(field, None) or _Growing(), np.full(self.rows, -1, np.int32)
        for first_row, some in own.codes:
            codes[first_row : first_row + len(some)] = some
        return Column(field.name, codes, own.values, np.concatenate(own.numbers))


class _Growing:
    def __init__(self) -> None:
        self.keys, self.values = KnownKeys(), PackedTexts()
        # Each batch's first row, and its codes.
        self.codes: list[tuple[int, Codes]] = []
        self.numbers = [np.empty(0)]


class KnownKeys:
    """Gives codes to keys, by first appearance. The key 0, of an empty value, has the code -1."""

    def __init__(self) -> None:
        self._keys, self._codes = np.zeros(1, np.uint64), np.full(1, -1, np.int32)

    def coded(self, keys: NDArray[np.uint64]) -> tuple[Codes, NDArray[np.intp]]:
        """Their codes, and where each new one first appears."""
        firsts, of_key = distinct(keys)
        keys = keys[firsts]
        places = np.searchsorted(self._keys, keys, "right")
        codes, new = self._codes[places - 1], np.flatnonzero(self._keys[places - 1] != keys)
        in_order = new[np.argsort(firsts[new])]
        if len(new):
            codes[in_order] = np.arange(len(new)) + (len(self._keys) - 1)
            self._keys = np.insert(self._keys, places[new], keys[new])
            self._codes = np.insert(self._codes, places[new], codes[new])
        return codes[of_key], firsts[in_order]
