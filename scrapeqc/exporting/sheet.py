"""A table laid out in columns: one for each field outside a list, however late it appears."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.exporting.json_blocks import compacted, json_blocks
from scrapeqc.exporting.opening import Opener
from scrapeqc.reading.batches import Batch
from scrapeqc.reading.cells import Kind
from scrapeqc.reading.database import connect
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.query import Query
from scrapeqc.reading.records import copy_json_lines
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import Table


class Sheet:
    def __init__(self, table: Table, rows: Sequence[int] | None, scratch: Path) -> None:
        self.name = table.name
        self.scratch = scratch
        self._table, self._rows = table, rows
        are_json = [isinstance(part, JsonPart) for part in table.parts]
        # Whether the records are read from a copy in strict JSON, and not from the table's files.
        self.is_staged = rows is not None or not all(are_json)
        self._staged: Path | None = None
        # Either settles what only a late record shows, such as a column's leading zeros.
        if any(are_json) or rows is not None:
            seen = scan(table, _Objects)
        else:
            seen = _Objects()
            self._stage()
        opened = _parents(table.fields)
        self._spread = opened - seen.unopened
        self._fields = [
            field
            for field in table.fields
            if not field.list_path and (field.path not in self._spread or field in seen.mixed)
        ]

    @property
    def header(self) -> list[str]:
        """A top-level key stands as it was written, unless another field has that name."""
        names = {field.name for field in self._fields}
        keys = [field.path[0] if len(field.path) == 1 else None for field in self._fields]
        return [
            key if key and key not in names else field.name
            for key, field in zip(keys, self._fields, strict=True)
        ]

    @property
    def json_files(self) -> list[Path]:
        """Files whose lines are just these records."""
        if not self.is_staged:
            return [part.path for part in self._table.parts]
        return [self._stage()]

    def _stage(self) -> Path:
        if not self._staged:
            self._staged = copy_json_lines(self._table, self._rows, scratch_file(self.scratch))
        return self._staged

    def lines(self) -> Iterator[Sequence[Any]]:
        """Each record's values, in the order of the header, for `encode`."""
        return itertools.chain.from_iterable(self._blocks_of_lines())

    def _blocks_of_lines(self) -> Iterator[Iterable[Sequence[Any]]]:
        opener = Opener([field.path for field in self._fields], self._spread)
        with connect(self.scratch) as connection:
            for block in json_blocks(self.json_files):
                try:
                    yield opener.lines(block)
                except msgspec.DecodeError:
                    yield opener.lines(compacted(connection, block))


class _Objects:
    """Finds the fields whose values the fields inside them do not wholly hold."""

    def __init__(self) -> None:
        self.mixed: set[Field] = set()
        # Objects that some file keeps as one field.
        self.unopened: set[KeyPath] = set()

    def sampled(self, part: Part, query: Query) -> str:
        return "false"

    def add(self, batch: Batch) -> None:
        opened = _parents(batch.part.fields)
        for field, column in batch.columns.items():
            is_object = column.kind == Kind.OBJECT.value
            if column.kind[~is_object].any():
                self.mixed.add(field)
            if field.path not in opened and is_object.any():
                self.unopened.add(field.path)


def _parents(fields: Sequence[Field]) -> set[KeyPath]:
    return {field.path[:-1] for field in fields if not field.list_path}
