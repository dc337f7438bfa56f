"""Records for showing and exporting. They are numbered as the scan does."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec

from scrapeqc.reading.csv_lines import csv_lines
from scrapeqc.reading.database import UNEXPECTED, SurpriseError, recover
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.sources import Table

Record = dict[str, Any]

_MOST_ROWS_IN_SQL = 5_000
_LINES_AT_ONCE = 64
# The one whole number that `int` does not give back.
_MINUS_ZERO = re.compile(rb"-0[\s,\]}]")
# DuckDB takes these in any case. Matching strings too keeps them as they are.
_NOT_FINITE = re.compile(r'("(?:[^"\\]|\\.)*")|-?(?:nan|infinity|inf)', re.IGNORECASE)


class Numeral(str):
    """A number as it was written, so that no digit is lost on the way out."""

    __slots__ = ()


class _Block(NamedTuple):
    connection: duckdb.DuckDBPyConnection
    part: Part
    rows: Sequence[int]
    # A JSON file's lines are as they were written.
    lines: list[bytes]


decode = json.JSONDecoder(
    parse_float=Numeral, parse_int=Numeral, parse_constant=lambda _: None
).decode
encode = msgspec.json.Encoder(enc_hook=lambda numeral: msgspec.Raw(numeral.encode())).encode
_decode_quickly = msgspec.json.Decoder(float_hook=msgspec.Raw).decode


def to_json(value: Any) -> str:
    """Compact JSON, with each number as it was written."""
    return encode(value).decode()


def decode_for_encoding(text: bytes) -> Any:
    """As `decode`, but quicker, for strict JSON whose numbers need only be written out again."""
    return decode(text.decode()) if _MINUS_ZERO.search(text) else _decode_quickly(text)


def compact(connection: duckdb.DuckDBPyConnection, line: bytes) -> bytes:
    """Any line that DuckDB takes, as `to_json` would write its record, with a line break."""
    try:
        record = decode_for_encoding(line)
    except ValueError:
        record = _forgiven(connection, line)
    return encode(record) + b"\n"


def read_records(table: Table, rows: Sequence[int] | None = None) -> Iterator[tuple[int, Record]]:
    """Each record with its row, counted from 0: all of them, or those of the given rows."""
    for block in _blocks(table, rows):
        for start in range(0, len(block.lines), _LINES_AT_ONCE):
            lines = block.lines[start : start + _LINES_AT_ONCE]
            try:
                records = decode(f"[{b','.join(lines).decode()}]")
            except ValueError:
                records = [_forgiven(block.connection, line) for line in lines]
            yield from zip(block.rows[start : start + _LINES_AT_ONCE], records, strict=True)


def copy_json_lines(table: Table, rows: Sequence[int] | None, path: Path) -> Path:
    """Starts over after a survey, which may change how earlier records are read."""

    def surveyed() -> list[bool]:
        return [part.surveyed for part in table.parts]

    while True:
        before = surveyed()
        with path.open("wb") as file:
            for lines in read_json_lines(table, rows, provisional=rows is None):
                if surveyed() != before:
                    break
                file.write(b"".join(lines))
        if surveyed() == before:
            return path


def read_json_lines(
    table: Table, rows: Sequence[int] | None = None, *, provisional: bool = False
) -> Iterator[list[bytes]]:
    """The same records as lines of compact JSON, some at a time.

    `provisional` lines come faster, but hold only if all are read and no survey comes between.
    """
    for connection, part, _, lines in _blocks(table, rows, provisional):
        yield [compact(connection, line) for line in lines] if isinstance(part, JsonPart) else lines


def _blocks(
    table: Table, rows: Sequence[int] | None, provisional: bool = False
) -> Iterator[_Block]:
    wanted = None if rows is None else sorted(set(map(int, rows)))
    first_row = 0
    for part in table.parts:
        own_rows = wanted and [row - first_row for row in wanted if row >= first_row]
        if own_rows == []:
            return
        assert table.connections
        with table.connections.take(len(part.fields)) as connection:
            last = -1
            for found, lines in _sound_lines(connection, part, own_rows, provisional):
                yield _Block(connection, part, [first_row + row for row in found], lines)
                last = found[-1]
                if own_rows and last == own_rows[-1]:
                    return
            if part is not table.parts[-1]:
                first_row += last + 1 if rows is None else _count(connection, part)


def _sound_lines(
    connection: duckdb.DuckDBPyConnection, part: Part, rows: list[int] | None, provisional: bool
) -> Iterator[tuple[Sequence[int], list[bytes]]]:
    """A survey changes nothing before the record that called for it, so reading can resume."""
    wanted, given = set(rows or ()), -1
    in_sql = rows if len(wanted) <= _MOST_ROWS_IN_SQL else None
    while True:
        try:
            query = part.query() if provisional else part.streaming_query()
            for found, lines in _lines_of(connection, part, query, in_sql):
                kept = [
                    at
                    for at, row in enumerate(found)
                    if row > given and (rows is None or row in wanted)
                ]
                if kept:
                    given = found[kept[-1]]
                    yield [found[at] for at in kept], [lines[at] for at in kept]
        except UNEXPECTED as error:
            recover(part, error)
        else:
            return


def _count(connection: duckdb.DuckDBPyConnection, part: Part) -> int:
    return int(connection.execute(part.streaming_query().select(["count(*)"])).fetchall()[0][0])


def _lines_of(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query, rows: list[int] | None
) -> Iterator[tuple[Sequence[int], list[bytes]]]:
    if rows is not None:
        query.keep_rows(rows, or_surprising=not part.surveyed)
    read = _json_lines if isinstance(part, JsonPart) else csv_lines
    end = 0
    for lines in read(connection, part, query):
        start, end = end, end + len(lines)
        yield range(start, end) if rows is None else rows[start:end], lines


def _json_lines(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query
) -> Iterator[list[bytes]]:
    """One column, with NULL for a surprise, since each further one costs as much again."""
    output = f"CASE WHEN {part.surprise(query)} = 0 THEN encode(json) END"
    result = connection.cursor().execute(query.select([output]))
    while lines := [line for (line,) in result.fetchmany(_LINES_AT_ONCE)]:
        if not all(lines):
            raise SurpriseError
        yield lines


def _forgiven(connection: duckdb.DuckDBPyConnection, line: bytes) -> Any:
    """DuckDB rewrites what it forgives and Python does not, such as a trailing comma."""
    text = line.decode()
    try:
        return decode(text)
    except ValueError:
        rewritten = connection.execute("SELECT json(?)", [text]).fetchall()[0][0]
        return decode(_NOT_FINITE.sub(lambda match: match[1] or "null", rewritten))
