"""Picks the pairs of records that are worth comparing, in time that grows with the records."""

import itertools
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from scrapeqc.arrays import run_starts
from scrapeqc.entities.fields import Compared, Rows, Sort
from scrapeqc.entities.spelling import grams_of, mix

Pairs = tuple[NDArray[np.int32], NDArray[np.int32]]
# A feature's hash in the upper half, and a record that has it in the lower.
Entries = NDArray[np.int64]

# The pairs of records that may be looked at for sharing a feature: a base, and so many a record.
_WORK, _WORK_FOR_A_RECORD = 20_000_000, 100
_FEW_RECORDS, _NEIGHBOURS_OF_FEW, _NEIGHBOURS = 20_000, 8, 3
_MOST_FIELDS_COMBINED = 4
# In a large table, nearly every record shares one rare feature with some other by chance.
_LEAST_SHARED = 0.1
_FEATURE_BITS = 26
_ENTRIES_AT_ONCE = 2**20


def candidate_pairs(fields: Sequence[Compared], rows: Rows) -> Pairs:
    """Positions in `rows`: each record with those that share most of its rare features."""
    features = _weighted(_features(fields, rows), len(rows))
    neighbours = _NEIGHBOURS_OF_FEW if len(rows) <= _FEW_RECORDS else _NEIGHBOURS
    found = []
    if features.nnz:
        nearest = sp_matmul_topn(
            csr_matrix(features),
            csr_matrix(features.T),
            neighbours + 1,
            n_threads=min(4, os.cpu_count() or 1),
        ).tocoo()
        near = nearest.data >= (0 if len(rows) <= _FEW_RECORDS else _LEAST_SHARED)
        found.append((nearest.row[near], nearest.col[near]))
    # A value that many records share is not a feature. Sorting still chains those records.
    named = [field for field in fields if field.is_identifying]
    for field in sorted(named, key=lambda field: field.sort is not Sort.TEXT)[:1]:
        starts = field.texts.astype("U12")
        ranks = np.append(np.argsort(np.argsort(starts, kind="stable")), -1)
        codes = field.codes[rows]
        order = np.argsort(ranks[codes], kind="stable")[np.count_nonzero(codes < 0) :]
        alike = starts[codes[order[:-1]]] == starts[codes[order[1:]]]
        found.append((order[:-1][alike], order[1:][alike]))
    left, right = (np.concatenate(side) for side in zip(*found, strict=True))
    return distinct_pairs(left, right)


def distinct_pairs(left: Rows, right: Rows) -> Pairs:
    packed = np.sort(
        (np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right))[left != right]
    )
    packed = packed[run_starts(packed)]
    return (packed >> 32).astype(np.int32), (packed & 2**32 - 1).astype(np.int32)


def _features(fields: Sequence[Compared], rows: Rows) -> list[Entries]:
    """Words, whole values and pairs of values."""
    entries: list[Entries] = []

    def add(positions: Rows, values: Rows, salt: int) -> None:
        for start in range(0, len(values), _ENTRIES_AT_ONCE):
            span = slice(start, start + _ENTRIES_AT_ONCE)
            hashes = mix(values[span].astype(np.int64) * 1021 + salt) >> (64 - _FEATURE_BITS)
            entries.append(hashes.view(np.int64) << 32 | positions[span])

    has_text = any(field.sort is Sort.TEXT and not field.is_category for field in fields)
    worded = Sort.TEXT if has_text else Sort.PROSE
    for salt, field in enumerate(fields, 1):
        filled = np.flatnonzero(field.codes[rows] >= 0).astype(np.int32)
        codes = field.codes[rows][filled]
        add(filled, codes, salt)
        if field.sort is worded:
            words = field.words[codes]
            owners = np.repeat(filled, np.diff(words.indptr))
            add(owners, words.indices, 0)
            if len(rows) <= _FEW_RECORDS and not field.is_category:
                grams = grams_of(field.texts.tolist())[codes]
                add(np.repeat(filled, np.diff(grams.indptr)), grams.indices, 500 + salt % 500)
            elif len(rows) > _FEW_RECORDS:
                # In a large table no word is rare, but two together are.
                together = owners[1:] == owners[:-1]
                add(
                    owners[1:][together],
                    (words.indices[1:].astype(np.int64) << 24 | words.indices[:-1])[together],
                    -1,
                )
    shared = sorted((f for f in fields if not f.is_unique), key=lambda field: -field.variety)
    for salt, (one, other) in enumerate(
        itertools.combinations(shared[:_MOST_FIELDS_COMBINED], 2), 2
    ):
        first, second = one.codes[rows], other.codes[rows]
        both = np.flatnonzero(np.minimum(first, second) >= 0)
        add(both, first[both].astype(np.int64) << 26 | second[both], -salt)
    return entries


def _weighted(entries: list[Entries], count: int) -> csr_array:
    """By rarity. The commonest features are left out."""
    owners, sizes = _by_feature(entries)
    work = np.cumsum(
        np.bincount(sizes, minlength=2) * np.arange(max(2, sizes.max(initial=0) + 1)) ** 2
    )
    largest = max(2, int(np.searchsorted(work, _WORK + _WORK_FOR_A_RECORD * count)) - 1)
    weights = np.repeat(np.log1p(count / sizes).astype(np.float32), sizes)
    squares = np.zeros(count)
    for start in range(0, len(owners), _ENTRIES_AT_ONCE):
        span = slice(start, start + _ENTRIES_AT_ONCE)
        np.add.at(squares, owners[span], (weights[span] ** 2).astype(float))
    useful = (sizes >= 2) & (sizes <= largest)
    kept = np.repeat(useful, sizes)
    owners, weights = owners[kept], weights[kept]
    weights /= np.sqrt(squares, dtype=np.float32)[owners]
    starts = np.insert(np.cumsum(sizes[useful]), 0, 0).astype(np.int32)
    return csr_array(csr_array((weights, owners, starts), shape=(len(starts) - 1, count)).T.tocsr())


def _by_feature(pieces: list[Entries]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Each feature's records in turn, and their number. It empties the list, to save memory."""
    entries = np.empty(sum(map(len, pieces)), "<i8")
    end = 0
    while pieces:
        piece = pieces.pop()
        entries[end : end + len(piece)] = piece
        end += len(piece)
    entries.sort()
    is_new = run_starts(entries)
    records, hashes = entries.view("<i4").reshape(-1, 2).T
    starts = np.flatnonzero(run_starts(hashes)[is_new])
    owners = records[is_new]
    return owners, np.diff(starts, append=len(owners))
