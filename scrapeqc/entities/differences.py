"""Differences between two similar texts that show them to name different things."""

import re
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from scipy.sparse import csr_array

from scrapeqc.arrays import Mask, Positions
from scrapeqc.entities.lexicon import Lexicon, Numbering, Numbers, sets_of
from scrapeqc.entities.spelling import letter_sums, mix

_WITH_DIGIT = re.compile(r"\b[^\W\d]*\d\w*")
_DIGITS = re.compile(r"\b\d+\b")
_NUMBER = re.compile(r"\d+")
_NAMING_CODE = 5


class Differences:
    """Among one field's texts, which are given by position. A code is a word with a digit."""

    def __init__(self, texts: NDArray[np.object_], lexicon: Lexicon, is_shared: Mask) -> None:
        """`is_shared` marks the words that several of the field's values use."""
        self._texts, self._words = texts, np.array(lexicon.words, object)
        self._word_sets = sets_of(lexicon.written.copy(), lexicon.sizes, len(lexicon.words))
        self._is_known = is_shared | (_lengths(lexicon.words) <= 3)
        self._letters = letter_sums(lexicon.words)
        # A combining mark ends a code, so a word may hold several.
        codes, numbering = list(map(_WITH_DIGIT.findall, lexicon.words)), Numbering()
        members = numbering.of(chain.from_iterable(codes))
        self._codes = np.array(numbering.texts, object)
        self._code_lengths = _lengths(numbering.texts)
        self._is_decimal = np.fromiter(map(str.isdecimal, self._codes), bool)
        self._code_sets = self._word_sets @ sets_of(members, _lengths(codes), len(self._codes))
        self._code_sets.sort_indices()
        self._has_code = _sizes(self._code_sets) > 0
        self._templates = _templates(lexicon)

    def adjusted(
        self, left: Positions, right: Positions, similarity: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        have_codes = self._has_code[left] & self._has_code[right]
        is_renumbered = have_codes & (self._templates[left] == self._templates[right])
        coded = np.flatnonzero(have_codes & ~is_renumbered)
        found, missing = np.zeros((2, len(left)), np.int32)
        found[coded], missing[coded] = self._compare_codes(left[coded], right[coded])
        # Model, house and edition numbers tell apart things whose words are the same.
        are_apart = missing >= np.maximum(1, found - 2)
        result = np.where(found >= _NAMING_CODE, (1 + similarity) / 2, similarity)
        near = np.flatnonzero((result > 0.4) & ~is_renumbered & ~are_apart)
        result[near[self._substituted(left[near], right[near])]] /= 3
        return np.select([is_renumbered, are_apart], [similarity / 5, similarity / 2], result)

    def _compare_codes(self, left: Positions, right: Positions) -> tuple[Numbers, Numbers]:
        """The length of the longest code, other than a number, that both texts hold.

        And of each text's longest code that the other lacks, the lesser length.
        """
        one, other = self._code_sets[left], self._code_sets[right]
        found, missing = np.zeros(len(left), np.int32), np.zeros((2, len(left)), np.int32)
        held = [_entries(one.multiply(other))]
        for longest, own, texts in (
            (missing[0], one > other, right),
            (missing[1], other > one, left),
        ):
            pairs, codes = _entries(own)
            is_held = np.fromiter(map(_holds, self._texts[texts[pairs]], self._codes[codes]), bool)
            np.maximum.at(longest, pairs[~is_held], self._code_lengths[codes[~is_held]])
            held.append((pairs[is_held], codes[is_held]))
        for pairs, codes in held:
            np.maximum.at(found, pairs, self._code_lengths[codes] * ~self._is_decimal[codes])
        return found, missing.min(axis=0)

    def _substituted(self, left: Positions, right: Positions) -> Positions:
        """The pairs that differ only by known words put for others, as with two sizes or colours.

        A slip of the finger gives a word that no other value has.
        """
        one, other = self._word_sets[left], self._word_sets[right]
        only = one > other, other > one
        sizes = np.array([_sizes(words) for words in only])
        pairs = np.flatnonzero(((sizes > 0) & (sizes <= 2)).all(axis=0) & (sizes[0] < _sizes(one)))
        # By text, by its first and last word, which may be one, and by pair.
        words = np.array([w.indices[[w.indptr[pairs], w.indptr[pairs + 1] - 1]] for w in only])
        letters = self._letters[words[:, 0]] + self._letters[words[:, 1]] * (sizes[:, pairs] == 2)
        is_open = self._is_known[words].all(axis=(0, 1)) & (letters[0] != letters[1])
        own, theirs = words[:, :, is_open]
        are_variants = self._are_variants(own[:, None], theirs[None]).any(axis=1).all(axis=0)
        substituted: Positions = pairs[is_open][~are_variants]
        return substituted

    def _are_variants(self, own: Positions, theirs: Positions) -> Mask:
        packed = own.astype(np.int64) << 32 | theirs
        pairs, of_pair = np.unique(packed.ravel(), return_inverse=True)
        answers = map(_is_variant, self._words[pairs >> 32], self._words[pairs & 2**32 - 1])
        return np.fromiter(answers, bool)[of_pair].reshape(packed.shape)


def _templates(lexicon: Lexicon) -> NDArray[np.uint64]:
    """A hash of each text, in which all numbers are alike."""
    blanked = Numbering().of(_DIGITS.sub("#", "\n".join(lexicon.words)).split("\n"))
    ends = np.cumsum(lexicon.sizes)
    hashes, texts = np.zeros(len(ends), np.uint64), np.arange(len(ends))
    for from_end in range(1, lexicon.sizes.max() + 1):
        texts = texts[lexicon.sizes[texts] >= from_end]
        words = blanked[lexicon.written[ends[texts] - from_end]]
        hashes[texts] = mix(hashes[texts] + words.astype(np.uint64))
    return hashes


def _holds(text: str, code: str) -> bool:
    """Whatever the spaces, but a number must not be part of a longer one."""
    within = text.replace(" ", "")
    return code in within and (not code.isdecimal() or code in _NUMBER.findall(f"{text} {within}"))


def _is_variant(word: str, other: str) -> bool:
    """centre and center, or rd and road."""
    short, long = (word, other) if len(word) <= len(other) else (other, word)
    letters = iter(long)
    is_abbreviation = short[0] == long[0] and all(letter in letters for letter in short)
    return len(long) >= 4 and (is_abbreviation or OSA.distance(short, long) <= len(long) // 4)


def _lengths(items: list[str] | list[list[str]]) -> Numbers:
    return np.fromiter(map(len, items), np.int32, len(items))


def _sizes(sets: csr_array) -> Positions:
    return np.diff(sets.indptr)


def _entries(sets: csr_array) -> tuple[Positions, Positions]:
    return np.repeat(np.arange(sets.shape[0]), _sizes(sets)), sets.indices
