"""How alike two different texts of one field are, by their words and 3-grams weighted by rarity."""

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from scrapeqc.arrays import Floats, Positions
from scrapeqc.entities.differences import Differences
from scrapeqc.entities.lexicon import Lexicon
from scrapeqc.entities.spelling import grams_of

_TEXTS_EXAMINED = 50_000
_SHORT = 16


class Likeness:
    def __init__(self, texts: NDArray[np.object_], are_names: bool) -> None:
        self._texts = texts
        self._lengths = np.fromiter(map(len, texts), np.int32, len(texts))
        lexicon = Lexicon(texts.tolist())
        # `words` has a line for each text, and a column for each of `word_hashes`.
        self.word_hashes, self.words = lexicon.hashed()
        self._word_rarity = _rarity(self.words, len(texts))
        is_examined = np.arange(len(texts)) % (1 + len(texts) // _TEXTS_EXAMINED) == 0
        examined = texts[is_examined].tolist()
        self._gram_rarity = _rarity(grams_of(examined), len(examined))
        self._differences = None
        if are_names:
            used = lexicon.written[np.repeat(is_examined, lexicon.sizes)]
            is_shared = np.bincount(used, minlength=len(lexicon.words)) >= 2 + (len(texts) > 100)
            self._differences = Differences(texts, lexicon, is_shared)

    def of(self, left: Positions, right: Positions) -> Floats:
        used, positions = np.unique(np.concatenate([left, right]), return_inverse=True)
        pairs = np.split(positions, 2)
        by_grams = _cosines(grams_of(self._texts[used].tolist()), self._gram_rarity, *pairs)
        by_words = _cosines(self.words[used], self._word_rarity, *pairs)
        mixed = np.maximum(0.75 * by_grams + 0.25 * by_words, by_words)
        mixed = np.maximum(mixed, self._by_edits(left, right))
        if self._differences:
            near = np.flatnonzero(mixed > 0.1)
            mixed[near] = self._differences.adjusted(left[near], right[near], mixed[near])
        return np.minimum(mixed, 0.999).astype(np.float32)

    def _by_edits(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        """One slip spoils most 3-grams of a short value."""
        lengths = np.maximum(self._lengths[left], self._lengths[right])
        short, result = np.flatnonzero(lengths <= _SHORT), np.zeros(len(left))
        edits = edits_between(self._texts[left[short]], self._texts[right[short]], 2)
        result[short] = np.where(edits <= 2, 1 - 1.5 * edits / lengths[short], 0)
        return result


def edits_between(left: NDArray[np.object_], right: NDArray[np.object_], most: int) -> Positions:
    """Any number above `most` is given as the next."""
    edits: Positions = cpdist(left.tolist(), right.tolist(), scorer=OSA.distance, score_cutoff=most)
    return edits


def _rarity(sets: csr_array, texts: int) -> Floats:
    """By column."""
    counts = np.zeros(sets.shape[1], np.int32)
    np.add.at(counts, sets.indices, np.int32(1))
    by_count = np.log1p((texts + 5) / np.maximum(np.arange(texts + 1), 1)).astype(np.float32)
    return by_count[counts]


def _cosines(sets: csr_array, rarity: Floats, left: Positions, right: Positions) -> Floats:
    """No set is empty."""
    weights = rarity.take(sets.indices)
    norms = np.sqrt(np.add.reduceat(weights**2, sets.indptr[:-1], dtype=float)).astype(np.float32)
    weights /= np.repeat(norms, np.diff(sets.indptr))
    vectors = csr_array((weights, sets.indices, sets.indptr), shape=sets.shape)
    return np.asarray(vectors[left].multiply(vectors[right]).sum(axis=1), np.float32)
