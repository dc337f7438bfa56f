"""Scans a large, narrow part with separate outputs for each field, most by a shortcut."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from scrapeqc.reading.batches import (
    Batch,
    Pass,
    probe_bits,
    sampled_texts,
    to_numpy,
)
from scrapeqc.reading.cells import Kind
from scrapeqc.reading.database import arrow_chunks
from scrapeqc.reading.head import head_values
from scrapeqc.reading.lane_values import column_of, outputs_of
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import any_of
from scrapeqc.reading.shortcuts import Shortcut
from scrapeqc.reading.texts import Rows, Texts

# Below this, planning a lane for each field takes longer than it saves.
LEAST_BYTES_FOR_A_FIELD = 2**16
_MOST_FIELDS = 100
# A field without a shortcut is slow to plan in a lane.
_MOST_GENERAL = 30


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
    general_bytes = [cell.bytes for field, cell in cells.items() if field not in shortcuts]
    misses = {field: cell.missed for field, cell in shortcuts.items() if cell.missed}
    branches = (f"WHEN {missed} THEN {at}" for at, missed in enumerate(misses.values(), 1))
    outputs = [
        part.surprise(query),
        any_of([cell.padded for cell in cells.values()]),
        any_of([sampled]),
        f"({' + '.join(general_bytes) or 0})::BIGINT",
        f"CASE WHEN false THEN 0 {' '.join(branches)} ELSE 0 END::UTINYINT",
    ]
    for field, cell in cells.items():
        outputs += outputs_of(cell, sampled)
        if probes := scan.probes(field):
            outputs.append(probe_bits(cell, probes, len(probes)))
    next_row = scan.first_row
    for chunk in arrow_chunks(scan.connection, query.select(outputs)):
        arrays = iter(chunk.children)
        surprise, padded, chosen, sizes, missed = map(to_numpy, itertools.islice(arrays, 5))
        scan.heed(surprise, padded)
        given_up = {list(misses)[at - 1] for at in set(missed[missed > 0].tolist())}
        in_sample, value_bytes = np.flatnonzero(chosen), int(sizes.sum())
        columns, texts = {}, {}
        for field, cell in cells.items():
            written = Texts(next(arrays))
            column, own_bytes = column_of(cell, written, arrays)
            probed = to_numpy(next(arrays)) if scan.probes(field) else None
            if column is None:
                given_up.add(field)
                continue
            columns[field] = column if probed is None else column._replace(probed=probed)
            texts[field] = partial(_texts_at, written, in_sample)
            value_bytes += own_bytes
        if given_up:
            for field in given_up:
                part.missed(field)
            raise MissedError
        rows, next_row = np.arange(next_row, next_row + chunk.length), next_row + chunk.length
        yield Batch(part, rows, columns, value_bytes, in_sample, texts)


def _texts_at(texts: Texts, sampled: Rows, positions: Rows) -> list[str]:
    return sampled_texts(texts, sampled[positions])
