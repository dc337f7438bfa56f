"""Scans any fields through one expression, by giving each value a row of its own."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.batches import (
    Batch,
    Column,
    Pass,
    probe_bits,
    sampled_texts,
    to_numpy,
)
from scrapeqc.reading.cells import Cell, Probe
from scrapeqc.reading.database import arrow_chunks
from scrapeqc.reading.query import Query, any_of
from scrapeqc.reading.texts import Rows, Texts

# Enough for numpy's work on each field to outweigh the cost of calling it.
_BATCH_ROWS, _BATCH_VALUES = 2**14, 2**21


def spread_batches(scan: Pass) -> Iterator[Batch]:
    part, fields = scan.part, scan.fields
    query, sampled = scan.start()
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
        _probed(query, cell, list(map(scan.probes, fields))),
        f"CASE WHEN {sampled} THEN {cell.text} END",
    ]
    chunks = arrow_chunks(scan.connection, query.select(outputs))
    next_row, width = scan.first_row, len(fields) or 1
    for (surprise, padded, starts, chosen, sizes, *values), texts in _by_field(chunks, width):
        scan.heed(surprise, padded)
        rows = np.cumsum(starts[0], dtype=np.int64) + (next_row - 1)
        next_row = int(rows[-1]) + 1
        arrays = zip(fields, *map(np.ascontiguousarray, values), strict=False)
        yield Batch(
            part,
            rows,
            {field: Column(*own) for field, *own in arrays},
            int(sizes.sum()),
            np.flatnonzero(chosen[0]),
            {field: partial(_texts_at, texts[at::width]) for at, field in enumerate(fields)},
        )


def _texts_at(texts: list[str], positions: Rows) -> list[str]:
    return list(map(texts.__getitem__, positions.tolist()))


def _probed(query: Query, cell: Cell, probes: Sequence[Sequence[Probe]]) -> str:
    most = max(map(len, probes), default=0)
    nothing = probe_bits(cell, (), most)
    if not most:
        return nothing
    slot = query.beside(query.last_spread, range(len(probes)))
    branches = (
        f"WHEN {slot} = {at} THEN {probe_bits(cell, own, most)}"
        for at, own in enumerate(probes)
        if own
    )
    return f"CASE {' '.join(branches)} ELSE {nothing} END"


def _by_field(chunks: Iterator[Any], width: int) -> Iterator[tuple[list[NDArray[Any]], list[str]]]:
    """Each numeric output as a matrix with a line for each field, and the sampled texts.

    DuckDB's chunks may end in mid-record.
    """
    wanted = min(_BATCH_ROWS * width, _BATCH_VALUES)
    held: list[list[NDArray[Any]]] = []
    texts: list[str] = []
    count = 0
    for chunk in itertools.chain(chunks, [None]):
        if chunk is not None:
            *numeric, text = chunk.children
            held.append([to_numpy(child) for child in numeric])
            texts += sampled_texts(Texts(text), np.flatnonzero(held[-1][3]))
            count += chunk.length
        if count >= (width if chunk is None else wanted):
            outputs = [np.concatenate(pieces) for pieces in zip(*held, strict=True)]
            whole, count = count - count % width, count % width
            held = [[output[whole:].copy() for output in outputs]]
            given = len(texts) - np.count_nonzero(held[0][3])
            yield [output[:whole].reshape(-1, width).T for output in outputs], texts[:given]
            texts = texts[given:]
