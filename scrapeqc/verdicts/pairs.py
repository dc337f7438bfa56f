"""Compares two samples of a table record by record."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrapeqc.profiling.identity import rank_of_name
from scrapeqc.profiling.sample import Keys, Sample
from scrapeqc.reading.cells import Kind

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

_MOVE, _JUMP, _LEAP, _SHORTER = 1.1, 5.0, 30.0, 0.75
_UNIQUE, _MOSTLY = 0.8, 0.5
_ENOUGH_MATCHED = 25
_MOST_TRIED, _MOST_COMBINED = 6, 4


@dataclass(frozen=True)
class Pair:
    """Positions are columns of the samples. `old` and `new` line up the matched records."""

    before: Sample
    after: Sample
    identity: Sequence[str]
    old: Positions
    new: Positions
    # The records that would be in both samples if they were in both runs, and which are not.
    comparable_before: Positions
    gone: Mask
    comparable_after: Positions
    arrived: Mask

    @cached_property
    def fields(self) -> list[str]:
        return [field for field in self.after.fields if field in self.before.lines]

    @cached_property
    def lines(self) -> dict[str, int]:
        return {field: line for line, field in enumerate(self.fields)}

    def _both(self, matrix: str) -> tuple[NDArray[Any], NDArray[Any]]:
        sides = ((self.before, self.old), (self.after, self.new))
        old, new = (
            getattr(sample, matrix)[[sample.lines[field] for field in self.fields]][:, positions]
            for sample, positions in sides
        )
        return old, new

    @cached_property
    def keys(self) -> tuple[Keys, Keys]:
        return self._both("keys")

    @cached_property
    def ratios(self) -> NDArray[np.float64]:
        """New number ÷ old, and NaN unless both are numbers and the old is not zero."""
        (old_kind, new_kind), (old, new) = self._both("kinds"), self._both("sizes")
        numbers = (old_kind == Kind.NUMBER.value) & (new_kind == Kind.NUMBER.value) & (old != 0)
        ratios = np.full(old.shape, np.nan)
        np.divide(new, old, out=ratios, where=numbers, dtype=np.float64)
        return ratios

    @cached_property
    def events(self) -> dict[str, Mask]:
        """For each kind of change, the fields and matched records in which it happened."""
        (old, new), ratios = self.keys, self.ratios
        (old_kind, new_kind), (old_size, new_size) = self._both("kinds"), self._both("sizes")
        changed = (old != new) & (old != 0) & (new != 0)
        texts = np.minimum(old_kind, new_kind) >= Kind.TEXT.value
        moved = (ratios > _MOVE) | (ratios < 1 / _MOVE)
        # Numbers move all the time. A change counts if it is large beside their differences.
        numbers = (old_kind == Kind.NUMBER.value) & (new_kind == Kind.NUMBER.value)
        low, high = (
            np.percentile(old_size, [25, 75], axis=1, keepdims=True) if len(self.new) else (0, 0)
        )
        slight = numbers & (
            np.abs(np.subtract(new_size, old_size, dtype=float)) <= 0.25 * (high - low)
        )
        events = {
            # A field that many records lack comes and goes honestly.
            "emptied": (old != 0)
            & (new == 0)
            & ((old != 0).sum(axis=1, keepdims=True) > _MOSTLY * len(self.new)),
            "changed": changed & ~slight,
            "rose": ratios > _MOVE,
            "fell": ratios < 1 / _MOVE,
            "jumped": (ratios > _JUMP) | (ratios < 1 / _JUMP),
            "leapt": (ratios > _LEAP) | ((ratios < 1 / _LEAP) & (ratios > 0)),
            "shortened": texts & np.less(new_size, np.multiply(old_size, _SHORTER)),
            "converged": np.zeros_like(changed),
            "borrowed": np.zeros_like(changed),
        }
        # Where most numbers move in every run, some meet by chance.
        restless = changed.sum(axis=1, keepdims=True) > 0.5 * len(self.new)
        notable = changed & (~numbers | (moved & ~restless))
        for line in np.flatnonzero(changed.sum(axis=1) > 1):
            events["converged"][line] = _converged(old[line], new[line], notable[line])
            events["borrowed"][line] = _borrowed(old[line], new[line], changed[line])
        return events

    @cached_property
    def out_of_step(self) -> NDArray[np.float64]:
        """Of the places where neighbours differed, the share where one took the other's value."""
        old, new = self.keys
        differed = old[:, 1:] != old[:, :-1]
        down = (differed & (new[:, 1:] == old[:, :-1])).sum(axis=1)
        up = (differed & (new[:, :-1] == old[:, 1:])).sum(axis=1)
        shares: NDArray[np.float64] = np.maximum(down, up) / np.maximum(differed.sum(axis=1), 5)
        return shares

    @cached_property
    def longest_stretch_gone(self) -> int:
        kept = np.flatnonzero(np.concatenate([[True], ~self.gone, [True]]))
        return int(np.diff(kept).max()) - 1

    @cached_property
    def rewritten(self) -> dict[str, float]:
        """For each field, the share of records that may hold another value than before.

        It is empty where too few records are matched to tell.
        """
        if not self.has_matches or len(self.new) < _MOSTLY * len(self.comparable_after):
            return {}
        old, new = self.keys
        shares = dict(
            zip(self.fields, ((old != new) & (new != 0)).mean(axis=1).tolist(), strict=True)
        )
        return shares | dict.fromkeys(self.identity, float(self.gone.mean()))

    @property
    def has_matches(self) -> bool:
        return len(self.new) >= max(3, min(_ENOUGH_MATCHED, _MOSTLY * len(self.comparable_after)))


def _converged(old: Keys, new: Keys, changed: Mask) -> Mask:
    """The records that changed to the same value, one which few had before."""
    values, counts = np.unique(new[changed], return_counts=True)
    rare = counts * (2 * holders(old, values) < counts)
    if rare.max(initial=0) < 2:
        return np.zeros_like(changed)
    same: Mask = changed & (new == values[rare.argmax()])
    return same


def _borrowed(old: Keys, new: Keys, changed: Mask) -> Mask:
    """The records that took a value which was another's alone, unless that may be chance."""
    owners = holders(old, new)
    held = changed & (owners > 0)
    taken = held & (owners <= 2)
    is_telling = held.sum() >= 0.85 * changed.sum() and taken.sum() >= 0.5 * changed.sum()
    return taken if is_telling else np.zeros_like(changed)


def holders(keys: Keys, values: Keys) -> Positions:
    """For each value, how many of the keys equal it."""
    ordered = np.sort(keys)
    counts: Positions = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)
    return counts


def pair_up(before: Sample, after: Sample, identity: Sequence[str]) -> Pair | None:
    if not identity or before.hashed_by != after.hashed_by:
        return None
    cut = min(before.cut_for(identity), after.cut_for(identity))
    if not cut:
        return None
    (old_at, old), (new_at, new) = (_comparable(s, identity, cut) for s in (before, after))
    if not len(old):
        return None
    # Records that share an identity cannot be told apart, and are matched with none.
    old_single, new_single = _single(old), _single(new)
    _, left, right = np.intersect1d(old[old_single], new[new_single], True, return_indices=True)
    order = np.argsort(new_single[right])
    matched = old_at[old_single[left[order]]], new_at[new_single[right[order]]]
    gone, arrived = holders(new, old) == 0, holders(old, new) == 0
    return Pair(before, after, identity, *matched, old_at, gone, new_at, arrived)


def _comparable(sample: Sample, identity: Sequence[str], cut: int) -> tuple[Positions, Keys]:
    keys = sample.key_of(identity)
    positions = np.flatnonzero((keys > 0) & (keys <= cut - 1))
    return positions, keys[positions]


def _single(keys: Keys) -> Positions:
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    single: Positions = firsts[counts == 1]
    return single


def find_identity(samples: Sequence[Sample]) -> list[str]:
    """The fields under which the most values stay as they were from one run to the next."""
    steps = list(itertools.pairwise(samples))[-3:]

    def constancy(identity: list[str]) -> float:
        total = 0.0
        for before, after in steps:
            if (pair := pair_up(before, after, identity)) and pair.has_matches:
                old, new = pair.keys
                total += float(np.mean(old == new)) * len(pair.new) / len(pair.comparable_after)
        return round(total, 2)

    scored = [(constancy(identity), identity) for identity in _candidates(samples[-1])]
    score, best = max(scored, key=lambda item: item[0], default=(0, []))
    return best if score else []


def _candidates(sample: Sample) -> Iterator[list[str]]:
    if sample.choices:
        yield from (choice.fields for choice in sample.choices)
        return

    def distinct(fields: list[str]) -> float:
        return len(set(sample.key_of(fields).tolist()) - {0}) / max(1, sample.records)

    fractions = (sample.kinds == Kind.NUMBER.value) & (sample.sizes % 1 != 0)
    lasting = [f for f, line in zip(sample.fields, fractions, strict=True) if not line.any()]
    shares = {field: distinct([field]) for field in lasting}
    is_text = {f: bool((sample.kinds[sample.lines[f]] == Kind.TEXT.value).any()) for f in lasting}
    lasting.sort(key=lambda f: (shares[f] < _UNIQUE, rank_of_name(f), not is_text[f], -shares[f]))
    yield from ([field] for field in lasting[:_MOST_TRIED] if shares[field] >= _UNIQUE)
    varied = sorted((f for f in lasting if shares[f] < _UNIQUE), key=lambda f: -shares[f])
    for fields in map(list, itertools.combinations(varied[:_MOST_COMBINED], 2)):
        if distinct(fields) >= _UNIQUE:
            yield fields
