"""A run's records, for people to look at."""

from collections.abc import Iterator, Sequence
from typing import Any

from scrapeqc.errors import InputError
from scrapeqc.reading.fields import quoted_key
from scrapeqc.reading.records import Record, read_records, to_json
from scrapeqc.reading.sources import RunData, Source, Table, open_run
from scrapeqc.wording import listed, printable


def records(
    source: Source,
    *,
    table: str | None = None,
    rows: Sequence[int] | None = None,
    records_at: str | None = None,
) -> Iterator[tuple[int, Record]]:
    """Each record of a table with its row, counted from 0. Numbers are text, as written."""
    with open_run(source, records_at) as run:
        yield from read_records(find_table(run, table), rows)


def find_table(run: RunData, name: str | None) -> Table:
    """With no name: the table that has none, or else the first."""
    for table in run.tables:
        if name == table.name or (table.name is not None and name == quoted_key(table.name)):
            return table
    if name is None:
        return run.tables[0] if run.tables else Table(None, [])
    names = listed([printable(table.name) for table in run.tables if table.name], most=10)
    raise InputError(f"there is no table {printable(name)}; the run has {names or 'no named one'}")


def flatten(record: Record) -> dict[str, str]:
    """The text of each field, by name. A list stays one field."""
    flat: dict[str, str] = {}
    for key, value in record.items():
        name = quoted_key(key)
        if value and isinstance(value, dict):
            flat |= {f"{name}.{inner}": text for inner, text in flatten(value).items()}
        else:
            flat[name] = text_of(value)
    return flat


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    return "" if value is None else to_json(value)
