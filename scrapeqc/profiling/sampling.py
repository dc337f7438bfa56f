"""Chooses records by the hash of their identity, so that each run samples the same ones."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrapeqc.profiling.identity import guess_identities
from scrapeqc.profiling.sample import (
    ALL_KEYS,
    TEXT_KEPT,
    Choice,
    Keys,
    Sample,
    joint_key,
    shortened,
)
from scrapeqc.reading.batches import Batch
from scrapeqc.reading.fields import Field, table_prefix
from scrapeqc.reading.head import head_texts
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.sources import Table

# These keep a usual profile under 1 MB.
_MOST_VALUES, _FEWEST_RECORDS, _MOST_RECORDS = 36_000, 60, 5_000
_MOST_BYTES_SAMPLED_WHOLE = 2**25
_RECORDS_FOR_IDENTITY, _BYTES_FOR_ESTIMATE = 400, 2**18
_LARGEST = float(np.finfo(np.float32).max)


@dataclass
class Values:
    """One field's values in the sampled records."""

    rows: NDArray[np.int64]
    kinds: NDArray[np.uint8]
    keys: Keys
    sizes: NDArray[np.float64]
    texts: list[str]

    @classmethod
    def join(cls, pieces: Sequence["Values"]) -> "Values":
        arrays = ([piece.rows, piece.kinds, piece.keys, piece.sizes] for piece in pieces)
        rows, kinds, keys, sizes = map(np.concatenate, zip(*arrays, strict=True))
        return cls(rows, kinds, keys, sizes, [text for piece in pieces for text in piece.texts])

    def filled(self) -> "Values":
        return self.where(self.kinds > 0)

    def where(self, chosen: NDArray[np.bool_]) -> "Values":
        if chosen.all():
            return self
        texts = list(itertools.compress(self.texts, chosen.tolist()))
        return Values(
            self.rows[chosen], self.kinds[chosen], self.keys[chosen], self.sizes[chosen], texts
        )


_NO_VALUES = Values(
    np.empty(0, np.int64), np.empty(0, np.uint8), np.empty(0, np.uint32), np.empty(0), []
)


class Sampler:
    def __init__(self, table: Table, identity: Sequence[str], tables: int) -> None:
        self._hashed_by = table.connections.hash_mark if table.connections else ""
        self._prefix = table_prefix(table.name)
        self._own_fields = [field for field in table.fields if not field.list_path]
        records = _MOST_VALUES // (tables * len(self._own_fields) or 1)
        self._budget = min(max(records, _FEWEST_RECORDS), _MOST_RECORDS)
        self._values: dict[Field, list[Values]] = defaultdict(lambda: [_NO_VALUES])
        self._rows: list[NDArray[np.int64]] = [_NO_VALUES.rows]
        named = {self._prefix + field.name: field for field in self._own_fields}
        given = [named.get(name) or named.get(self._prefix + name) for name in identity]
        self._identities = [[field for field in given if field]] if given and all(given) else []
        self.identity = self._names(self._identities[0]) if self._identities else []
        self._cut = ALL_KEYS
        expected = sum(map(_estimated_records, table.parts))
        size = sum(part.path.stat().st_size for part in table.parts)
        if self._own_fields and (expected > 2 * self._budget or size > _MOST_BYTES_SAMPLED_WHOLE):
            largest = max(table.parts, key=lambda part: part.path.stat().st_size)
            self._identities = self._identities or guess_identities(head_texts(largest))
            share = 1.2 * self._budget / (expected * len(self._identities))
            self._cut = int(min(1, share) * ALL_KEYS)

    def condition(self, part: Part, query: Query) -> str:
        if self._cut == ALL_KEYS:
            return "true"
        conditions, inputs = ["false"], []
        for identity in self._identities:
            present = [(at, field) for at, field in enumerate(identity) if field in part.fields]
            cells = {at: part.own_cell(query, field) for at, field in present}
            terms = [f"(({cell.key})::UBIGINT >> 32) * {2 * at + 1}" for at, cell in cells.items()]
            conditions.append(
                f"({' + '.join(terms) or 0}) % {ALL_KEYS} BETWEEN 1 AND {self._cut - 1}"
            )
            inputs += [name for cell in cells.values() for name in cell.names]
        return query.define(f"({' OR '.join(conditions)})", *inputs)

    def add(self, batch: Batch) -> None:
        at, every = batch.sampled, np.arange(len(batch.sampled))
        self._rows.append(rows := batch.rows[at])
        for field, column in batch.columns.items():
            keys = (column.key[at] >> 32).astype(np.uint32)
            values = Values(rows, column.kind[at], keys, column.size[at], batch.texts[field](every))
            # Most entries of a list's fields may be empty, and there is no end to them.
            self._values[field].append(values.filled() if field.list_path else values)

    def finish(self) -> tuple[Sample, dict[Field, Values]]:
        """The sample, and every field's filled values in its records."""
        rows = np.sort(np.concatenate(self._rows))
        rows = rows[np.diff(rows, prepend=-1) > 0]
        values = {field: Values.join(pieces).filled() for field, pieces in self._values.items()}
        choices: list[Choice] = []
        if self._own_fields and (len(rows) > self._budget or self._cut < ALL_KEYS):
            choices, kept = self._choose(rows, values)
            places = {field: np.searchsorted(rows, own.rows) for field, own in values.items()}
            rows = rows[kept]
            values = {field: own.where(kept[places[field]]) for field, own in values.items()}
        shape = (len(self._own_fields), len(rows))
        keys, sizes, kinds = np.zeros(shape, np.uint32), np.zeros(shape), np.zeros(shape, np.uint8)
        texts = []
        for line, field in enumerate(self._own_fields):
            own = values.get(field, _NO_VALUES)
            at = np.searchsorted(rows, own.rows)
            keys[line, at], sizes[line, at], kinds[line, at] = own.keys, own.sizes, own.kinds
            texts.append(_spread_texts(own, rows, TEXT_KEPT))
        matrices = rows, keys, sizes.clip(-_LARGEST, _LARGEST), kinds
        names = self._names(self._own_fields)
        return Sample.pack(names, choices, self._hashed_by, matrices, texts), values

    def _choose(
        self, rows: NDArray[np.int64], values: dict[Field, Values]
    ) -> tuple[list[Choice], NDArray[np.bool_]]:
        """Lower each identity's cut until the records below the cuts fit the budget."""
        head = rows[:_RECORDS_FOR_IDENTITY]
        identities = self._identities or guess_identities(
            {
                f: _spread_texts(values[f].where(values[f].rows <= head[-1]), head, 300)
                for f in self._own_fields
                if f in values
            }
        )
        choices, kept = [], np.zeros(len(rows), bool)
        most = self._budget // len(identities)
        for identity in identities:
            keys = np.zeros((len(identity), len(rows)), np.uint32)
            for line, field in enumerate(identity):
                own = values.get(field, _NO_VALUES)
                keys[line, np.searchsorted(rows, own.rows)] = own.keys
            joint = joint_key(keys)
            ordered = np.sort(joint[joint > 0])
            cut = min(self._cut, int(ordered[most])) if len(ordered) > most else self._cut
            choices.append(Choice(self._names(identity), cut))
            kept |= (joint > 0) & (joint < cut)
        return choices, kept

    def _names(self, fields: list[Field]) -> list[str]:
        return [self._prefix + field.name for field in fields]


def _spread_texts(values: Values, rows: NDArray[np.int64], most: int) -> list[str]:
    """A text for each of the rows: empty where the field is."""
    texts = [text if len(text) <= most else shortened(text, most) for text in values.texts]
    if len(texts) == len(rows):
        return texts
    by_row = dict(zip(values.rows.tolist(), texts, strict=True))
    return [by_row.get(row, "") for row in rows.tolist()]


def _estimated_records(part: Part) -> float:
    """From the lines at the start and in the middle. Line breaks in cells make it too high."""
    size = part.path.stat().st_size
    with part.path.open("rb") as file:
        start = file.read(_BYTES_FOR_ESTIMATE)
        file.seek(size // 2)
        seen = start + file.read(_BYTES_FOR_ESTIMATE)
    return max(1, seen.count(b"\n"), seen.count(b"\r")) * size / max(1, len(seen)) + 1
