"""Streams the values of a table from DuckDB, as arrays with one entry for each value."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import duckdb
import nanoarrow
import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.cells import Cell, Probe
from scrapeqc.reading.database import UNEXPECTED, SurpriseError, connect, recover
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query, any_of
from scrapeqc.reading.sources import Table

# The time and memory that DuckDB needs to plan a query grow faster than its fields.
_FIELDS_PER_PASS = 500
# Enough for numpy's work on each field to outweigh the cost of calling it.
_BATCH_ROWS, _BATCH_VALUES = 2**14, 2**21
# Of a longer text, a sampled record gives the start and the end.
_TEXT_START, _TEXT_END = 200, 100


@dataclass(frozen=True)
class Column:
    """`Cell` says what kind, key and size are."""

    kind: NDArray[np.uint8]
    key: NDArray[np.uint64]
    size: NDArray[np.float64]
    # A bit for each of the field's probes, set where the value met it.
    probed: NDArray[np.unsignedinteger[Any]]

    def passed(self, probe: int) -> NDArray[np.bool_]:
        return (self.probed & (1 << probe)).astype(bool)


class Interest(NamedTuple):
    """By field name: the conditions to test values for, and the only fields to scan, if not all."""

    probes: Mapping[str, Sequence[Probe]] = {}
    only: Collection[str] | None = None


_EVERYTHING = Interest()


@dataclass(frozen=True)
class Batch:
    part: Part
    # The record that each entry belongs to, counted from 0. List elements share their record's.
    rows: NDArray[np.int64]
    columns: dict[Field, Column]
    value_bytes: int
    # The entries of sampled records, and each field's text for those entries.
    sampled: NDArray[np.intp]
    texts: dict[Field, list[str]]


class Consumer(Protocol):
    def sampled(self, part: Part, query: Query) -> str:
        """The condition under which a record's text is wanted."""

    def add(self, batch: Batch) -> None: ...


ConsumerT = TypeVar("ConsumerT", bound=Consumer)


def scan(
    table: Table, new_consumer: Callable[[], ConsumerT], interest: Interest = _EVERYTHING
) -> ConsumerT:
    """Feed every value to a consumer. A part that needs a survey starts it over with a new one."""
    if not table.parts:
        return new_consumer()
    while True:
        consumer, rows = new_consumer(), 0
        with connect(table.parts[0].scratch, len(table.fields)) as connection:
            try:
                for part in table.parts:
                    first_row = rows
                    wanted = [
                        f for f in part.fields if interest.only is None or f.name in interest.only
                    ]
                    for fields in _passes(wanted):
                        for batch in _batches(
                            connection, part, fields, first_row, consumer, interest
                        ):
                            consumer.add(batch)
                            rows = max(rows, int(batch.rows[-1]) + 1)
            except UNEXPECTED as error:
                recover(part, error)
            else:
                return consumer


def _passes(fields: Sequence[Field]) -> list[list[Field]]:
    """Fields that are scanned together: those of the record itself, then those of each list."""
    by_list: dict[KeyPath, list[Field]] = defaultdict(list, {(): []})
    for field in fields:
        by_list[field.list_path].append(field)
    return [
        group[start : start + _FIELDS_PER_PASS]
        for group in by_list.values()
        for start in range(0, len(group) or 1, _FIELDS_PER_PASS)
    ]


def _batches(
    connection: duckdb.DuckDBPyConnection,
    part: Part,
    fields: list[Field],
    first_row: int,
    consumer: Consumer,
    interest: Interest,
) -> Iterator[Batch]:
    query = part.query()
    query.finds_new_fields = interest.only is None
    sampled = consumer.sampled(part, query)
    cell = part.cell(query, fields)
    outputs = [
        part.surprise(query),
        any_of([cell.padded]),
        any_of([" AND ".join(query.record_starts) or "true"]),
        any_of([sampled]),
        f"({cell.bytes})::UINTEGER",
        cell.kind,
        f"({cell.key})::UBIGINT",
        cell.size,
        _probed(query, cell, [interest.probes.get(field.name, ()) for field in fields]),
        f"""CASE WHEN {sampled} THEN CASE WHEN length({cell.text}) > {_TEXT_START + _TEXT_END}
            THEN {cell.text}[:{_TEXT_START}] || {cell.text}[-{_TEXT_END}:]
            ELSE {cell.text} END END""",
    ]
    stream = connection.sql(query.select(outputs)).__arrow_c_stream__()
    next_row, width = first_row, len(fields) or 1
    for (surprise, padded, starts, chosen, sizes, *values), texts in _by_field(stream, width):
        if surprise.any():
            raise SurpriseError
        if padded.any():
            part.report.note("spaces around cells were ignored")
        rows = np.cumsum(starts[0], dtype=np.int64) + (next_row - 1)
        next_row = int(rows[-1]) + 1
        arrays = zip(fields, *map(np.ascontiguousarray, values), strict=False)
        yield Batch(
            part,
            rows,
            {field: Column(*own) for field, *own in arrays},
            int(sizes.sum()),
            np.flatnonzero(chosen[0]),
            {field: texts[at::width] for at, field in enumerate(fields)},
        )


def _probed(query: Query, cell: Cell, probes: Sequence[Sequence[Probe]]) -> str:
    most = max(map(len, probes), default=0)
    if not most:
        return "0::UTINYINT"
    slot = query.beside(query.last_spread, range(len(probes)))
    branches = [
        f"WHEN {slot} = {position} THEN "
        + " + ".join(
            f"CASE WHEN {probe(cell)} THEN {1 << bit} ELSE 0 END" for bit, probe in enumerate(own)
        )
        for position, own in enumerate(probes)
        if own
    ]
    return f"CASE {' '.join(branches)} ELSE 0 END::{'UTINYINT' if most <= 8 else 'UBIGINT'}"


def _by_field(stream: object, width: int) -> Iterator[tuple[list[NDArray[Any]], list[str]]]:
    """Each numeric output as a matrix with a line for each field, and the sampled texts.

    DuckDB's chunks may end in mid-record.
    """
    wanted = min(_BATCH_ROWS * width, _BATCH_VALUES)
    held: list[list[NDArray[Any]]] = []
    texts: list[str] = []
    count = 0
    for chunk in itertools.chain(nanoarrow.c_array_stream(stream), [None]):
        if chunk is not None:
            *numeric, text = chunk.children
            held.append([_to_numpy(child) for child in numeric])
            texts += _to_texts(text, np.flatnonzero(held[-1][3]))
            count += chunk.length
        if count >= (width if chunk is None else wanted):
            outputs = [np.concatenate(pieces) for pieces in zip(*held, strict=True)]
            whole, count = count - count % width, count % width
            held = [[output[whole:].copy() for output in outputs]]
            given = len(texts) - np.count_nonzero(held[0][3])
            yield [output[:whole].reshape(-1, width).T for output in outputs], texts[:given]
            texts = texts[given:]


def _to_numpy(array: Any) -> NDArray[Any]:
    return np.asarray(array.view().buffer(1))[: array.length]


def _to_texts(array: Any, positions: NDArray[np.intp]) -> list[str]:
    view = array.view()
    offsets, data = np.asarray(view.buffer(1)), bytes(view.buffer(2))
    spans = zip(offsets[positions].tolist(), offsets[positions + 1].tolist(), strict=True)
    return [data[start:end].decode() for start, end in spans]
