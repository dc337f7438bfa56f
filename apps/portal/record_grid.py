"""Flattened records, laid out as the columns and rows of a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scrapeqc.comparing import TableChanges

MOST_FIELDS = 60
MOST_CHANGED_FIELDS = 10


class Grid(NamedTuple):
    fields: list[str]
    rows: list[list[str]]
    more_fields: int


def grid(records: Iterable[Mapping[str, str]], first: Sequence[str] = ()) -> Grid:
    """`first` are the fields in question: they lead, even if no record has them."""
    listed = list(records)
    fields = list(dict.fromkeys([*first, *(name for record in listed for name in record)]))
    shown = fields[:MOST_FIELDS]
    rows = [[record.get(name, "") for name in shown] for record in listed]
    return Grid(shown, rows, len(fields) - len(shown))


def changes_by_field(table: TableChanges) -> list[tuple[str, int]]:
    return list(table.by_field.items())[:MOST_CHANGED_FIELDS]


def changed_values(table: TableChanges) -> Grid:
    rows = [
        [
            ", ".join(record.after.get(name, "") for name in table.identity),
            field,
            record.before.get(field, ""),
            record.after.get(field, ""),
        ]
        for record in table.changed_records
        for field in record.fields[:MOST_FIELDS]
    ]
    return Grid(["Record", "Field", "Before", "Now"], rows, 0)
