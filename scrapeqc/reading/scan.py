"""Streams the values of a table from DuckDB, as arrays with one entry for each value."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import duckdb
import nanoarrow
import numpy as np
from numpy.typing import NDArray

from scrapeqc.errors import InputError
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.part import Part
from scrapeqc.reading.sources import Table
from scrapeqc.wording import printable

# DuckDB's memory grows with the fields of a query, so a wide table takes several passes.
_FIELDS_PER_PASS = 128


@dataclass(frozen=True)
class Column:
    """`Cell` says what kind, key and size are."""

    kind: NDArray[np.uint8]
    key: NDArray[np.uint64]
    size: NDArray[np.float64]


@dataclass(frozen=True)
class Batch:
    # The record that each entry belongs to, counted from 0. List elements share their record's.
    rows: NDArray[np.int64]
    columns: dict[Field, Column]
    value_bytes: int


class Consumer(Protocol):
    def add(self, batch: Batch) -> None: ...


ConsumerT = TypeVar("ConsumerT", bound=Consumer)


class _SurpriseError(Exception):
    """The file is not all like its head."""


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": "800MB",
            "temp_directory": str(scratch / "spill"),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def scan(
    connection: duckdb.DuckDBPyConnection, table: Table, new_consumer: Callable[[], ConsumerT]
) -> ConsumerT:
    """Feed every value to a consumer. A part that needs a survey starts it over with a new one."""
    while True:
        consumer, rows = new_consumer(), 0
        try:
            for part in table.parts:
                first_row = rows
                for fields in _passes(part.fields):
                    for batch in _batches(connection, part, fields, first_row):
                        consumer.add(batch)
                        rows = max(rows, int(batch.rows[-1]) + 1)
        except (_SurpriseError, duckdb.Error, nanoarrow._utils.NanoarrowException) as error:
            if part.surveyed:
                cause = printable(str(error), 300)
                raise InputError(f"{part.name} could not be read: {cause}") from error
            part.survey()
        else:
            return consumer


def _passes(fields: Sequence[Field]) -> Iterator[list[Field]]:
    """Fields that are scanned together: those of the record itself, then those of each list."""
    by_list: dict[KeyPath, list[Field]] = defaultdict(list, {(): []})
    for field in fields:
        by_list[field.list_path].append(field)
    for group in by_list.values():
        for start in range(0, len(group) or 1, _FIELDS_PER_PASS):
            yield group[start : start + _FIELDS_PER_PASS]


def _batches(
    connection: duckdb.DuckDBPyConnection, part: Part, fields: list[Field], first_row: int
) -> Iterator[Batch]:
    query = part.query()
    cells = part.cells(query, fields)
    value_bytes = ", ".join(map(part.own_bytes, fields, cells))
    outputs = [
        _any([] if part.surveyed else query.surprises),
        _any(query.paddings),
        f"({' AND '.join(query.record_starts) or 'true'})::UTINYINT",
        f"coalesce(list_sum([{value_bytes}]::BIGINT[]), 0)::BIGINT",
        *(output for cell in cells for output in (cell.kind, f"({cell.key})::UBIGINT", cell.size)),
    ]
    stream = connection.sql(query.select(outputs)).__arrow_c_stream__()
    next_row = first_row
    for chunk in nanoarrow.c_array_stream(stream):
        surprise, padded, starts, sizes, *values = map(_to_numpy, chunk.children)
        if surprise.any():
            raise _SurpriseError
        if padded.any():
            part.report.note("spaces around cells were ignored")
        rows = np.cumsum(starts, dtype=np.int64) + (next_row - 1)
        next_row = int(rows[-1]) + 1
        columns = {field: Column(*values[3 * at : 3 * at + 3]) for at, field in enumerate(fields)}
        yield Batch(rows, columns, int(sizes.sum()))


def _any(conditions: list[str]) -> str:
    return f"CASE WHEN {' OR '.join(conditions) or 'false'} THEN 1 ELSE 0 END::UTINYINT"


def _to_numpy(array: Any) -> NDArray[Any]:
    return np.asarray(array.view().buffer(1))[: array.length]
