"""Scans a large, narrow part with separate outputs for each field, most by a shortcut."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from scrapeqc.reading.batches import (
    Batch,
    Column,
    Pass,
    probe_bits,
    sample_text,
    to_numpy,
    to_texts,
)
from scrapeqc.reading.cells import Cell, Kind
from scrapeqc.reading.head import head_values
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import any_of
from scrapeqc.reading.shortcuts import Shortcut

# Below this, planning a lane for each field takes longer than it saves.
LEAST_BYTES_FOR_A_FIELD = 2**18
_MOST_FIELDS = 100
# A field without a shortcut is slow to plan in a lane.
_MOST_GENERAL = 30
_NOTHING_PROBED = np.zeros(0, np.uint8)


class MissedError(Exception):
    """A shortcut met a value that it cannot measure, and has been taken away."""


def choose_shortcuts(part: Part) -> None:
    fields = [field for field in part.fields if not field.list_path]
    part.plain = {}
    least_bytes = LEAST_BYTES_FOR_A_FIELD * len(fields)
    if 0 < len(fields) <= _MOST_FIELDS and part.path.stat().st_size >= least_bytes:
        for field, values in head_values(part).items():
            kinds = {kind for kind, _ in values} - {Kind.EMPTY} or {Kind.TEXT}
            if len(kinds) == 1 and max(kinds) <= Kind.TEXT:
                part.plain[field] = max(kinds)
        if len(fields) - len(part.plain) > _MOST_GENERAL:
            part.plain = {}


def lane_batches(scan: Pass) -> Iterator[Batch]:
    part, (query, sampled) = scan.part, scan.start(is_whole=scan.interest.only is None)
    cells = {field: part.own_cell(query, field) for field in scan.fields}
    shortcuts = {field: cell for field, cell in cells.items() if isinstance(cell, Shortcut)}
    texts = ", ".join(map(sample_text, cells.values()))
    outputs = [
        part.surprise(query),
        any_of([cell.padded for cell in cells.values()]),
        any_of([sampled]),
        f"({' + '.join(cell.bytes for cell in cells.values())})::BIGINT",
        # The first shortcut that missed, counted from 1.
        "CASE WHEN false THEN 0 "
        + " ".join(
            f"WHEN {missed} THEN {at}"
            for at, cell in enumerate(shortcuts.values(), 1)
            for missed in cell.missed
        )
        + " ELSE 0 END::UTINYINT",
        f"CASE WHEN {sampled} THEN [{texts}] END",
    ]
    for field, cell in cells.items():
        if isinstance(cell, Shortcut):
            outputs += [cell.filled_key, cell.filled_size]
        else:
            outputs += [cell.kind, f"({cell.key})::UBIGINT", cell.size]
        if probes := scan.probes(field):
            outputs.append(probe_bits(cell, probes, len(probes)))
    next_row = scan.first_row
    for chunk in scan.chunks(query.select(outputs)):
        arrays = iter(chunk.children)
        surprise, padded, chosen, sizes, missed = map(to_numpy, itertools.islice(arrays, 5))
        scan.heed(surprise, padded)
        if missed.any():
            for at in np.unique(missed[missed > 0]).tolist():
                part.missed(list(shortcuts)[at - 1])
            raise MissedError
        (listed,) = next(arrays).children
        found = to_texts(listed, np.arange(listed.length))
        rows, next_row = np.arange(next_row, next_row + chunk.length), next_row + chunk.length
        yield Batch(
            part,
            rows,
            {
                field: _column(cell, arrays, bool(scan.probes(field)))
                for field, cell in cells.items()
            },
            int(sizes.sum()),
            np.flatnonzero(chosen),
            {field: found[at :: len(cells)] for at, field in enumerate(cells)},
        )


def _column(cell: Cell, arrays: Iterator[Any], is_probed: bool) -> Column:
    only = cell.only if isinstance(cell, Shortcut) else None
    if only is None:
        kind, key, size = map(to_numpy, itertools.islice(arrays, 3))
    else:
        key, sizes = to_numpy(next(arrays)), next(arrays)
        size, view = to_numpy(sizes), sizes.view()
        kind = np.full(len(key), only, np.uint8)
        if view.null_count:
            bits = np.frombuffer(view.buffer(0), np.uint8)
            filled = np.unpackbits(bits, count=len(key), bitorder="little")
            kind, key, size = kind * filled, key * filled, np.where(filled.view(bool), size, 0)
    probed = to_numpy(next(arrays)) if is_probed else _NOTHING_PROBED
    return Column(kind, key, size.astype(np.float64, copy=False), probed, only)
