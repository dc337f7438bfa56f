"""How alike two values of one field are, and how much their agreement says."""

import itertools
import math
import re
from collections import Counter
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from scrapeqc.entities.columns import Codes, Column
from scrapeqc.entities.differences import adjusted
from scrapeqc.entities.spelling import GRAM_BITS, grams_of, normalize, words_of

Floats = NDArray[np.float32]
Rows = NDArray[np.integer]

_VALUES_EXAMINED = 50_000
_PAIRS_AT_ONCE = 100_000
_SHORT = 16
_PROSE_LENGTH = 90
_LINK = re.compile(r"(https?://|/|\S+@)\S+$")
_LIST_MARK = re.compile(r"[|;*,]+")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


class Sort(Enum):
    # Names and addresses: compared by words and 3-grams, weighted by rarity.
    TEXT = auto()
    # Descriptions, which often differ for one thing and are often shared between things.
    PROSE = auto()
    # Several things in one value, such as tags or authors.
    LIST = auto()
    # Ids, URLs, telephone numbers, postcodes and dates: equal, one slip apart, or different.
    CODE = auto()
    # Prices, counts, coordinates and times: equal or different.
    QUANTITY = auto()


class Compared:
    """A field prepared for comparing. Its codes stand for normalized values."""

    def __init__(self, column: Column, is_exact: bool) -> None:
        self.name = column.name
        self.sort = Sort.QUANTITY if is_exact else _sort_of(column)
        is_plain = self.sort is Sort.QUANTITY
        texts = list(map(str, range(len(column.values)))) if is_plain else normalize(column.values)
        if self.sort is Sort.CODE:
            texts = [text.replace(" ", "") for text in texts]
        known = {"": -1}
        self.code_of_value = np.array(
            [*(known.setdefault(t, len(known) - 1) for t in texts), -1], np.int32
        )
        self.texts = np.array(list(known)[1:], object)
        self.codes: Codes = self.code_of_value[column.codes]

    def count(self, rows: Rows) -> None:
        """Learn how rare each value is among these records."""
        codes = self.codes[rows]
        self.counts = np.bincount(codes[codes >= 0], minlength=len(self.texts))
        filled, self.records = int(self.counts.sum()), len(rows)
        pairs = float(np.square(self.counts, dtype=float).sum())
        # As many equally common values would agree by chance as often.
        self.variety = filled**2 / pairs if pairs else 1.0
        self.distinct = int(np.count_nonzero(self.counts))
        self.is_unique = self.distinct >= 0.95 * filled
        # One value that half of the records share does not make a field a category.
        self.is_category = self.variety < min(30, 0.4 * filled) and self.distinct < max(
            60, filled**0.5
        )
        self.is_identifying = (
            bool(filled) and not self.is_category and self.sort is not Sort.QUANTITY
        )
        self.surprisal = np.log((self.records + 3) / np.maximum(self.counts, 1)).astype(np.float32)

    @cached_property
    def words(self) -> csr_array:
        return words_of(self.texts.tolist())

    @cached_property
    def _word_rarity(self) -> Floats:
        """By entry of `words`."""
        _, of_entry, counts = np.unique(self.words.indices, return_inverse=True, return_counts=True)
        return np.log1p((len(self.texts) + 5) / counts).astype(np.float32)[of_entry]

    @cached_property
    def _gram_rarity(self) -> Floats:
        some = self._some_texts
        counts = np.bincount(grams_of(some).indices, minlength=2**GRAM_BITS)
        return np.log1p((len(some) + 5) / np.maximum(counts, 1)).astype(np.float32)

    @cached_property
    def _word_vectors(self) -> csr_array:
        return _unit(self.words, self._word_rarity)

    def similarity(self, left: Codes, right: Codes) -> Floats:
        """From 0 to 1, and NaN where either is empty."""
        result: Floats = (left == right).astype(np.float32)
        result[np.minimum(left, right) < 0] = np.nan
        if self.sort is not Sort.QUANTITY and len(differing := np.flatnonzero(result == 0)):
            low, high = np.minimum(left, right)[differing], np.maximum(left, right)[differing]
            pairs, of_pair = np.unique(low.astype(np.int64) << 32 | high, return_inverse=True)
            chunks = np.array_split(pairs, math.ceil(len(pairs) / _PAIRS_AT_ONCE))
            result[differing] = np.concatenate(
                [self._of_different(c >> 32, c & 2**32 - 1) for c in chunks]
            )[of_pair]
        return result

    def _of_different(self, left: Rows, right: Rows) -> Floats:
        edits = cpdist(self.texts[left], self.texts[right], scorer=OSA.distance, score_cutoff=3)
        lengths = np.maximum(self._lengths[left], self._lengths[right])
        if self.sort is Sort.CODE:
            # Neighbouring ids differ by one digit too, where every record has its own.
            return np.where(
                (edits == 1) & (lengths >= 4), 0.0 if self.is_unique else 0.5, 0
            ).astype(np.float32)
        codes, positions = np.unique(np.concatenate([left, right]), return_inverse=True)
        grams = grams_of(self.texts[codes].tolist())
        grams = _unit(grams, self._gram_rarity[grams.indices])
        by_grams = _dot(grams, *np.split(positions, 2))
        by_words = _dot(self._word_vectors, left, right)
        # One slip spoils most 3-grams of a short value.
        by_edits = np.where((lengths <= _SHORT) & (edits <= 2), 1 - 1.5 * edits / lengths, 0)
        mixed = np.maximum(0.75 * by_grams + 0.25 * by_words, by_words)
        mixed = np.maximum(mixed, by_edits)
        if self.sort is Sort.TEXT:
            near = np.flatnonzero(mixed > 0.1)
            pairs = self.texts[left[near]], self.texts[right[near]], mixed[near].tolist()
            mixed[near] = list(map(adjusted, *pairs, itertools.repeat(self._vocabulary)))
        return np.minimum(mixed, 0.999).astype(np.float32)

    @cached_property
    def _vocabulary(self) -> set[str]:
        counts = Counter(" ".join(self._some_texts).split())
        return {word for word, count in counts.items() if count >= 2 + (len(self.texts) > 100)}

    @property
    def _some_texts(self) -> list[str]:
        return list(self.texts[:: 1 + len(self.texts) // _VALUES_EXAMINED])

    @cached_property
    def _lengths(self) -> NDArray[np.int32]:
        return np.fromiter(map(len, self.texts), np.int32, len(self.texts))


def _sort_of(column: Column) -> Sort:
    step = 1 + len(column.values) // 500
    values, numbers = column.values[::step], column.numbers[::step]
    is_number = ~np.isnan(numbers)
    if is_number.sum() > 0.8 * len(values):
        digits = np.floor(np.log10(np.abs(numbers[is_number]) + 0.5)) + 1
        is_whole = (numbers[is_number] % 1 == 0).all()
        is_even = np.median(digits) >= 4 and np.mean(digits == np.median(digits)) >= 0.8
        return Sort.CODE if is_whole and is_even else Sort.QUANTITY
    if 2 * sum(bool(_TIMESTAMP.match(value)) for value in values) > len(values):
        return Sort.QUANTITY
    codes = sum(
        len(v) <= 24 and 2 * sum(map(str.isdigit, v)) >= sum(map(str.isalnum, v)) for v in values
    )
    if codes > 0.7 * len(values) or 2 * sum(bool(_LINK.match(v)) for v in values) > len(values):
        return Sort.CODE
    # An address has commas too, but about as many in each value.
    items = np.array([len(_LIST_MARK.findall(value)) for value in values] or [0])
    if items.mean() >= 0.8 and items.std() >= max(1, 0.5 * items.mean()):
        return Sort.LIST
    return Sort.PROSE if sum(map(len, values)) > _PROSE_LENGTH * len(values) else Sort.TEXT


def _unit(matrix: csr_array, weights: Floats) -> csr_array:
    sizes = np.diff(matrix.indptr)
    squares = np.bincount(np.repeat(np.arange(len(sizes)), sizes), weights**2, len(sizes))
    data = weights / np.repeat(np.sqrt(squares).astype(np.float32), sizes)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _dot(vectors: csr_array, left: Rows, right: Rows) -> Floats:
    return np.asarray(vectors[left].multiply(vectors[right]).sum(axis=1), np.float32)
