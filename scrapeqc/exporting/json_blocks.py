"""Blocks of JSON lines, from files that a scan found sound."""

import codecs
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb

from scrapeqc.reading.records import compact

_BLOCK_BYTES = 2**16


def json_blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    """Whole lines as DuckDB splits them, to which a \\r is only white space."""
    for path in paths:
        with path.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline()


def compacted(connection: duckdb.DuckDBPyConnection, block: bytes) -> bytes:
    """In strict JSON, with no NaN and no empty line."""
    lines = filter(None, map(bytes.strip, io.BytesIO(block)))
    return b"".join([compact(connection, line) for line in lines])
