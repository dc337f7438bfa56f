"""A field's texts as numbered words, so that each distinct word is examined once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scrapeqc.entities.spelling import word_hashes

Numbers = NDArray[np.int32]

_TEXTS_AT_ONCE = 4096


class Numbering:
    """Numbers texts from 0, by first appearance."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def of(self, texts: Iterable[str]) -> Numbers:
        return np.fromiter(map(self._numbers.__getitem__, texts), np.int32)

    @property
    def texts(self) -> list[str]:
        return list(self._numbers)


class Lexicon:
    """Of normalized texts, none of them empty."""

    def __init__(self, texts: Sequence[str]) -> None:
        numbering = Numbering()
        chunks = (texts[at : at + _TEXTS_AT_ONCE] for at in range(0, len(texts), _TEXTS_AT_ONCE))
        # The words of each text in turn, as positions in `words`.
        self.written = np.concatenate([numbering.of(" ".join(chunk).split()) for chunk in chunks])
        self.words = numbering.texts
        self.sizes = np.fromiter(map(str.count, texts, repeat(" ")), np.int32, len(texts)) + 1

    def hashed(self) -> tuple[NDArray[np.int32], csr_array]:
        """The words' distinct hashes in order, and each text's set of positions among those."""
        hashes, of_word = np.unique(word_hashes(self.words), return_inverse=True)
        return hashes, sets_of(of_word.astype(np.int32)[self.written], self.sizes, len(hashes))


def sets_of(members: Numbers, sizes: Numbers, width: int) -> csr_array:
    """A line for each set, whose `members` come in turn. It takes that array over."""
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    sets = csr_array((np.ones(len(members), bool), members, starts), shape=(len(sizes), width))
    sets.sum_duplicates()
    return sets
