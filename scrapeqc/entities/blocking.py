"""Picks the pairs of records that are worth comparing, in time that grows with the records."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from scrapeqc.arrays import Floats, run_starts
from scrapeqc.entities.fields import Compared, Rows, Sort
from scrapeqc.entities.likeness import Likeness
from scrapeqc.entities.spelling import WORD_BITS, grams_of, mix
from scrapeqc.entities.threads import THREADS, by_spans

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
_RECORDS_AT_ONCE, _ENTRIES_AT_ONCE = _FEW_RECORDS, 2**19


def candidate_pairs(fields: Sequence[Compared], rows: Rows) -> Pairs:
    """Positions in `rows`: each record with those that share most of its rare features."""
    features = _weighted(_entries(fields, rows), len(rows))
    neighbours = _NEIGHBOURS_OF_FEW if len(rows) <= _FEW_RECORDS else _NEIGHBOURS
    found = []
    if features.nnz:
        nearest = sp_matmul_topn(
            csr_matrix(features),
            csr_matrix(features.T),
            neighbours + 1,
            n_threads=THREADS,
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


def _entries(fields: Sequence[Compared], rows: Rows) -> Entries:
    """In order of feature."""
    has_text = any(field.sort is Sort.TEXT and not field.is_category for field in fields)
    sort = Sort.TEXT if has_text else Sort.PROSE
    worded = {field: field.likeness for field in fields if field.sort is sort}
    # It grows in place, where joining arrays would hold each entry twice.
    buffer = bytearray()
    for pieces in by_spans(partial(_features, fields, worded, rows), len(rows), _RECORDS_AT_ONCE):
        for piece in pieces:
            buffer += piece.data
    entries = np.frombuffer(buffer, np.int64)
    entries.sort()
    return entries


def _features(
    fields: Sequence[Compared], worded: Mapping[Compared, Likeness], rows: Rows, span: slice
) -> list[Entries]:
    """Words, whole values and pairs of values."""
    entries: list[Entries] = []
    are_few, rows = len(rows) <= _FEW_RECORDS, rows[span]

    def add(positions: Rows, values: Rows, salt: int) -> None:
        hashes = mix(values.astype(np.int64) * 1021 + salt) >> (64 - _FEATURE_BITS)
        entries.append(hashes.view(np.int64) << 32 | positions + span.start)

    for salt, field in enumerate(fields, 1):
        filled = np.flatnonzero(field.codes[rows] >= 0).astype(np.int32)
        codes = field.codes[rows][filled]
        add(filled, codes, salt)
        if likeness := worded.get(field):
            words = likeness.words[codes]
            owners = np.repeat(filled, np.diff(words.indptr))
            hashes = likeness.word_hashes[words.indices]
            add(owners, hashes, 0)
            if not are_few:
                # In a large table no word is rare, but two together are.
                together = owners[1:] == owners[:-1]
                both = hashes[1:].astype(np.int64) << WORD_BITS | hashes[:-1]
                add(owners[1:][together], both[together], -1)
            elif not field.is_category:
                grams = grams_of(field.texts.tolist())[codes]
                add(np.repeat(filled, np.diff(grams.indptr)), grams.indices, 500 + salt % 500)
    shared = sorted((f for f in fields if not f.is_unique), key=lambda field: -field.variety)
    for salt, (one, other) in enumerate(
        itertools.combinations(shared[:_MOST_FIELDS_COMBINED], 2), 2
    ):
        first, second = one.codes[rows], other.codes[rows]
        both = np.flatnonzero(np.minimum(first, second) >= 0)
        add(both, first[both].astype(np.int64) << 26 | second[both], -salt)
    return entries


def _weighted(entries: Entries, count: int) -> csr_array:
    """By rarity. The commonest features are left out."""
    squares, work = np.zeros(count), np.zeros(count + 1, np.int64)
    for owners, sizes in _by_feature(entries):
        np.add.at(squares, owners, np.repeat((_weights(sizes, count) ** 2).astype(float), sizes))
        np.add.at(work, sizes, sizes**2)
    largest = max(2, int(np.searchsorted(work.cumsum(), _WORK + _WORK_FOR_A_RECORD * count)) - 1)
    kept = []
    for owners, sizes in _by_feature(entries):
        useful = (sizes >= 2) & (sizes <= largest)
        kept.append((owners[np.repeat(useful, sizes)], sizes[useful]))
    del entries
    owners, sizes = map(np.concatenate, zip(*kept, strict=True))
    weights = np.repeat(_weights(sizes, count), sizes)
    weights /= np.sqrt(squares, dtype=np.float32)[owners]
    starts = np.insert(np.cumsum(sizes), 0, 0).astype(np.int32)
    return csr_array(csr_array((weights, owners, starts), shape=(len(sizes), count)).T.tocsr())


def _weights(sizes: Rows, count: int) -> Floats:
    return np.log1p(count / sizes).astype(np.float32)


def _by_feature(entries: Entries) -> Iterator[tuple[NDArray[np.int32], NDArray[np.intp]]]:
    """Some features at a time: each one's records in turn, and their number."""
    firsts = entries[_ENTRIES_AT_ONCE::_ENTRIES_AT_ONCE] >> 32 << 32
    for some in np.split(entries, np.searchsorted(entries, firsts)):
        some = some[run_starts(some)]
        starts = np.flatnonzero(run_starts(some >> 32))
        yield some.astype(np.int32), np.diff(starts, append=len(some))
