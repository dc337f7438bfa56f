"""Blocks of JSON lines, from files that a scan found sound or from records."""

import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb

from scrapeqc.reading.records import Record, compact, encode

_BLOCK_BYTES = 2**16
_RECORDS_AT_ONCE = 64


def read_blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    """Whole lines, some at a time."""
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline()


def as_blocks(records: Iterator[Record]) -> Iterator[bytes]:
    while lines := list(map(encode, itertools.islice(records, _RECORDS_AT_ONCE))):
        yield b"\n".join([*lines, b""])


def compacted(connection: duckdb.DuckDBPyConnection, block: bytes) -> bytes:
    """In strict JSON, with no NaN and no empty line."""
    lines = filter(None, map(bytes.strip, io.BytesIO(block)))
    return b"".join([compact(connection, line) for line in lines])
