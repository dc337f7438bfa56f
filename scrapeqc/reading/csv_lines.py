"""A CSV part's records as JSON lines. DuckDB spells each cell, so no Python code looks at one."""

import io
from collections.abc import Iterator

import duckdb
import msgspec

from scrapeqc.reading.cells import Kind
from scrapeqc.reading.database import SurpriseError, arrow_chunks
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query, literal
from scrapeqc.reading.texts import Texts

_JSON_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_BYTES_FOR_A_ROW = 256


def csv_lines(
    connection: duckdb.DuckDBPyConnection, part: Part, query: Query
) -> Iterator[list[bytes]]:
    keys = [msgspec.json.encode(field.path[0]).decode() for field in part.fields]
    if not keys:
        return
    unfinished = b""
    for chunk in arrow_chunks(connection, query.select([_piece(part, query, keys)])):
        (pieces,) = chunk.children
        if pieces.view().null_count:
            raise SurpriseError
        lines = io.BytesIO(Texts(pieces).joined()).readlines() or [b""]
        lines[0] = unfinished + lines[0]
        unfinished = b"" if lines[-1].endswith(b"\n") else lines.pop()
        yield lines


def _piece(part: Part, query: Query, keys: list[str]) -> str:
    """Each cell's piece of its line, or NULL for a surprise."""
    cell = part.cell(query, part.fields)
    token = f"""CASE WHEN {cell.has_kind(Kind.EMPTY)} THEN 'null'
        WHEN {cell.has_kind(Kind.BOOLEAN)} THEN lower({cell.text})
        WHEN {cell.has_kind(Kind.NUMBER)} AND regexp_full_match({cell.text}, '{_JSON_NUMBER}')
        THEN {cell.text} ELSE to_json({cell.text})::VARCHAR END"""
    at = query.beside(query.last_spread, range(1, len(keys) + 1))
    starts = [literal("{" + keys[0] + ":"), *(literal(f",{key}:") for key in keys[1:])]
    end = f"CASE WHEN {at} = {len(keys)} THEN '}}\n' END"
    piece = f"""CASE WHEN {part.surprise(query)} = 0
        THEN concat([{", ".join(starts)}][{at}], {token}, {end}) END"""
    if not query.is_serial:
        return piece
    # A serial scan comes 131,072 rows at a time, so a long piece takes up more rows.
    named = query.define(piece, *cell.names, *query.surprises)
    return f"unnest(list_resize([{named}], 1 + strlen(concat({named})) // {_BYTES_FOR_A_ROW}, ''))"
