"""DuckDB connections, and what to do when DuckDB meets what a part did not expect."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from scrapeqc.errors import InputError
from scrapeqc.reading.part import Part
from scrapeqc.wording import printable

# Each thread holds a few thousand records, so a wide table gets fewer threads.
_MOST_THREADS, _FIELDS_ON_ALL_THREADS = 8, 2_000
# DuckDB may change its hash in any release, and seldom does. It treats short texts apart.
_HASH_MARK = """SELECT concat_ws('-', hash('a') >> 32, hash('a text of over 16 bytes, é') >> 32,
    hash(1.5::DOUBLE) >> 32)"""


class SurpriseError(Exception):
    """The file is not all like its head."""


def connect(scratch: Path, fields: int = 0) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # Threads for reading ahead gain nothing on a local file, and each reserves 70 MB.
            "async_threads": 0,
            "memory_limit": "1200MB",
            "temp_directory": str(scratch / "spill"),
            "threads": _threads(fields),
        }
    )
    # With DuckDB's own 10 MB, its threads stand idle while numpy works on a batch.
    connection.execute("SET enable_progress_bar = false; SET streaming_buffer_size = '32MB'")
    return connection


def _threads(fields: int) -> int:
    return max(1, min(os.cpu_count() or 1, _MOST_THREADS, _FIELDS_ON_ALL_THREADS // (fields or 1)))


def _start(scratch: Path) -> tuple[duckdb.DuckDBPyConnection, str]:
    connection = connect(scratch)
    return connection, str(connection.execute(_HASH_MARK).fetchall()[0][0])


class Connections:
    """DuckDB needs no GIL to start or to stop, so both go on beside the work in Python."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._pool = ThreadPoolExecutor(1)
        self._first = self._pool.submit(_start, scratch)
        self._spare = [self._first]

    @property
    def hash_mark(self) -> str:
        """The same for any two releases of DuckDB that give values the same keys."""
        return self._first.result()[1]

    @contextmanager
    def take(self, fields: int) -> Iterator[duckdb.DuckDBPyConnection]:
        if self._spare and _threads(fields) == _threads(0):
            connection = self._spare.pop().result()[0]
        else:
            connection = connect(self._scratch, fields)
        try:
            yield connection
        except BaseException:  # such as that of an abandoned generator, which may outlive the pool
            connection.close()
            raise
        self._pool.submit(connection.close)

    def close(self) -> None:
        self._pool.shutdown()
        for unused in self._spare:
            unused.result()[0].close()


def arrow_chunks(connection: duckdb.DuckDBPyConnection, sql: str) -> Iterator[Any]:
    stream = connection.sql(sql).__arrow_c_stream__()
    import nanoarrow  # only now, while DuckDB is at work on the first chunk

    try:
        yield from nanoarrow.c_array_stream(stream)
    except nanoarrow._utils.NanoarrowException as error:
        raise duckdb.Error(str(error)) from error


# What a query can raise for a file that a survey would mend or explain.
UNEXPECTED = (SurpriseError, duckdb.Error)


def recover(part: Part, error: Exception) -> None:
    """Survey the part, after which it can be read again, or refuse it if that was done."""
    if part.surveyed:
        raise InputError(f"{part.name} could not be read: {printable(str(error), 300)}") from error
    part.survey()
