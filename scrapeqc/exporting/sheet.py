"""A table laid out in columns: one for each field outside a list, however late it appears."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scrapeqc.reading.batches import Batch
from scrapeqc.reading.cells import Kind
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.records import Record, read_records
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import Table


class Sheet:
    def __init__(self, table: Table, rows: Sequence[int] | None, scratch: Path) -> None:
        self.name = table.name
        self.scratch = scratch
        self._table, self._rows = table, rows
        # The scan also settles what only a late record shows, such as a column's leading zeros.
        seen = scan(table, _Objects)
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
        """Files whose lines are just these records, if there are such."""
        parts = self._table.parts
        are_json = all(isinstance(part, JsonPart) for part in parts)
        return [part.path for part in parts] if are_json and self._rows is None else []

    def records(self) -> Iterator[Record]:
        return (record for _, record in read_records(self._table, self._rows))

    def lines(self) -> Iterator[list[Any]]:
        """Each record's values, in the order of the header."""
        keys = [str(field.path[0]) for field in self._fields]
        nested = [
            (at, field.path[1:], field.path in self._spread)
            for at, field in enumerate(self._fields)
            if len(field.path) > 1 or field.path in self._spread
        ]
        for record in self.records():
            line = list(map(record.get, keys))
            for at, steps, is_spread in nested:
                value = line[at]
                for step in steps:
                    value = value.get(step) if isinstance(value, dict) else None
                line[at] = None if is_spread and isinstance(value, dict) else value
            yield line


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
