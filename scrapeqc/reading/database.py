"""DuckDB connections, and what to do when DuckDB meets what a part did not expect."""

import os
from pathlib import Path

import duckdb
from nanoarrow._utils import NanoarrowException

from scrapeqc.errors import InputError
from scrapeqc.reading.part import Part
from scrapeqc.wording import printable

# Each thread holds a few thousand records, so a wide table gets fewer threads.
_MOST_THREADS, _FIELDS_ON_ALL_THREADS = 8, 2_000


class SurpriseError(Exception):
    """The file is not all like its head."""


def connect(scratch: Path, fields: int = 0) -> duckdb.DuckDBPyConnection:
    threads = min(os.cpu_count() or 1, _MOST_THREADS, _FIELDS_ON_ALL_THREADS // (fields or 1))
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # Eight threads for reading ahead gain nothing, and each reserves 70 MB.
            "async_threads": 1,
            "memory_limit": "1200MB",
            "temp_directory": str(scratch / "spill"),
            "threads": max(1, threads),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


# What a query can raise for a file that a survey would mend or explain.
UNEXPECTED = (SurpriseError, duckdb.Error, NanoarrowException)


def recover(part: Part, error: Exception) -> None:
    """Survey the part, after which it can be read again, or refuse it if that was done."""
    if part.surveyed:
        raise InputError(f"{part.name} could not be read: {printable(str(error), 300)}") from error
    part.survey()
