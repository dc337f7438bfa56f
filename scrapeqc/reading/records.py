"""Records as Python values, for showing and exporting. They are numbered as the scan does."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import msgspec

from scrapeqc.reading.cells import Kind
from scrapeqc.reading.database import UNEXPECTED, SurpriseError, recover
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.sources import Table

Record = dict[str, Any]

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_MOST_ROWS_IN_SQL = 5_000


class Numeral(str):
    """A number as it was written, so that no digit is lost on the way out."""

    __slots__ = ()


_decode = json.JSONDecoder(
    parse_float=Numeral, parse_int=Numeral, parse_constant=lambda _: None
).decode
_encoder = msgspec.json.Encoder(enc_hook=lambda numeral: msgspec.Raw(numeral.encode()))


def to_json(value: Any) -> str:
    """Compact JSON, with each number as it was written."""
    return _encoder.encode(value).decode()


def read_records(table: Table, rows: Sequence[int] | None = None) -> Iterator[tuple[int, Record]]:
    """Each record with its row, counted from 0: all of them, or those of the given rows."""
    wanted = None if rows is None else sorted(set(map(int, rows)))
    first_row = 0
    for part in table.parts:
        own_rows = wanted and [row - first_row for row in wanted if row >= first_row]
        if own_rows == []:
            return
        assert table.connections
        with table.connections.take(len(part.fields)) as connection:
            for row, record in _sound_records(connection, part, own_rows):
                yield first_row + row, record
                if own_rows and row == own_rows[-1]:
                    return
            if part is not table.parts[-1]:
                first_row += _count(connection, part)


def _sound_records(
    connection: duckdb.DuckDBPyConnection, part: Part, rows: list[int] | None
) -> Iterator[tuple[int, Record]]:
    """A survey changes nothing before the record that called for it, so reading can resume."""
    wanted, given = set(rows or ()), -1
    in_sql = rows if len(wanted) <= _MOST_ROWS_IN_SQL else None
    while True:
        try:
            for row, record in _records_of(connection, part, in_sql):
                if row > given and (rows is None or row in wanted):
                    given = row
                    yield row, record
        except UNEXPECTED as error:
            recover(part, error)
        else:
            return


def _count(connection: duckdb.DuckDBPyConnection, part: Part) -> int:
    return int(connection.execute(part.query().select(["count(*)"])).fetchall()[0][0])


def _records_of(
    connection: duckdb.DuckDBPyConnection, part: Part, rows: list[int] | None
) -> Iterator[tuple[int, Record]]:
    query = part.query()
    row = query.numbered(rows, or_surprising=not part.surveyed)
    if isinstance(part, JsonPart):
        # DuckDB rewrites what it forgives and Python does not, such as a trailing comma.
        for number, line in _fetch(connection, part, query, [row, "json"]):
            try:
                yield number, _decode(line)
            except ValueError:
                yield number, _decode(connection.execute("SELECT json(?)", [line]).fetchall()[0][0])
    elif part.fields:
        cell = part.cell(query, part.fields)
        names = [str(field.path[0]) for field in part.fields]
        cells = _fetch(connection, part, query, [row, cell.kind, cell.text])
        while record := list(itertools.islice(cells, len(names))):
            values = (_csv_value(kind, text) for _, kind, text in record)
            yield record[0][0], dict(zip(names, values, strict=True))


def _fetch(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query, outputs: list[str]
) -> Iterator[tuple[Any, ...]]:
    result = connection.cursor().execute(query.select([part.surprise(query), *outputs]))
    while chunk := result.fetchmany(8192):
        if any(values[0] for values in chunk):
            raise SurpriseError
        yield from (values[1:] for values in chunk)


def _csv_value(kind: int, text: str) -> Any:
    if kind == Kind.NUMBER and _JSON_NUMBER.fullmatch(text):
        return Numeral(text)
    if kind == Kind.BOOLEAN:
        return text.lower() == "true"
    return None if kind == Kind.EMPTY else text
