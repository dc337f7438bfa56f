"""Records as Python values, for showing and exporting. They are numbered as the scan does."""

import itertools
import json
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

_JSON_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_MOST_ROWS_IN_SQL = 5_000
_LINES_AT_ONCE, _CELLS_AT_ONCE = 64, 8192


class Numeral(str):
    """A number as it was written, so that no digit is lost on the way out."""

    __slots__ = ()


_decode = json.JSONDecoder(
    parse_float=Numeral, parse_int=Numeral, parse_constant=lambda _: None
).decode
encode = msgspec.json.Encoder(enc_hook=lambda numeral: msgspec.Raw(numeral.encode())).encode


def to_json(value: Any) -> str:
    """Compact JSON, with each number as it was written."""
    return encode(value).decode()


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
    if rows is not None:
        query.keep_rows(rows, or_surprising=not part.surveyed)
    read = _json_records if isinstance(part, JsonPart) else _csv_records
    records = itertools.chain.from_iterable(read(connection, part, query))
    # The records come first, so that a surprise after the last of the rows is met too.
    return ((row, record) for record, row in zip(records, rows or itertools.count(), strict=False))


def _json_records(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query
) -> Iterator[list[Record]]:
    for lines in _fetch(connection, part, query, "json", _LINES_AT_ONCE):
        try:
            yield _decode_all(lines)
        except ValueError:
            yield [_forgiven(connection, line) for line in lines]


def _forgiven(connection: duckdb.DuckDBPyConnection, line: str) -> Any:
    """DuckDB rewrites what it forgives and Python does not, such as a trailing comma."""
    try:
        return _decode(line)
    except ValueError:
        return _decode(connection.execute("SELECT json(?)", [line]).fetchall()[0][0])


def _csv_records(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query
) -> Iterator[list[Record]]:
    """DuckDB spells each cell as JSON, so that no Python code has to look at one."""
    if not (names := [str(field.path[0]) for field in part.fields]):
        return
    cell = part.cell(query, part.fields)
    token = f"""CASE WHEN {cell.has_kind(Kind.EMPTY)} THEN 'null'
        WHEN {cell.has_kind(Kind.BOOLEAN)} THEN lower({cell.text})
        WHEN {cell.has_kind(Kind.NUMBER)} AND regexp_full_match({cell.text}, '{_JSON_NUMBER}')
        THEN {cell.text} ELSE to_json({cell.text})::VARCHAR END"""
    count = 1 + _CELLS_AT_ONCE // len(names)
    for tokens in _fetch(connection, part, query, token, count * len(names)):
        values = iter(_decode_all(tokens))
        yield [dict(zip(names, values, strict=False)) for _ in range(len(tokens) // len(names))]


def _fetch(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query, text: str, count: int
) -> Iterator[list[str]]:
    """One column, with NULL for a surprise, since each further one costs as much again."""
    output = f"CASE WHEN {part.surprise(query)} = 0 THEN {text} END"
    result = connection.cursor().execute(query.select([output]))
    while texts := [text for (text,) in result.fetchmany(count)]:
        if not all(texts):
            raise SurpriseError
        yield texts


def _decode_all(texts: list[str]) -> Any:
    return _decode(f"[{','.join(texts)}]")
