"""Looks at all the tags in a block of XML at once, a word of bytes at a time."""

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.spans import WORD, Numbers, words
from scrapeqc.reading.texts import Bytes

# More than is ever looked at past a tag's start.
_PADDING = b"<" * 128
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(WORD + 1)], np.uint64)


class Tags:
    def __init__(self, block: bytes) -> None:
        buffer = np.frombuffer(block + _PADDING, np.uint8)
        self._words = words(buffer)
        # With a few in the padding, so that every tag has some after it.
        self.places = np.flatnonzero(buffer[: len(block) + WORD] == ord("<"))
        self._first_words = self._words[self.places]

    def has_any(self, second_bytes: bytes) -> bool:
        """Whether one of the bytes follows some `<`."""
        seconds = self._first_words.view(np.uint8)[1::WORD].tobytes()
        return any(byte in seconds for byte in second_bytes)

    def start_with(self, text: bytes) -> Numbers:
        """The numbers of the tags that do."""
        found = np.flatnonzero(_is_start(text[:WORD], self._first_words))
        return found[self.has(text, self.places[found])] if len(text) > WORD else found

    def has(self, text: bytes, places: Numbers) -> NDArray[np.bool_]:
        found = _is_start(text[:WORD], self._words[places])
        return found & self.has(text[WORD:], places + WORD) if len(text) > WORD else found

    def word(self, places: Numbers, sizes: Numbers) -> NDArray[np.uint64]:
        return self._words[places] & _FIRST_BYTES.take(sizes, mode="clip")

    def count(self, places: Numbers, first: str, last: str) -> Numbers:
        """How many characters in a row, up to a word's, are in the range."""
        is_other = self._words[places].view(np.uint8) - ord(first) > ord(last) - ord(first)
        others = is_other.view("<u8")
        bits_below_first: Bytes = np.bitwise_count(~others & (others - 1))
        return bits_below_first.astype(np.intp) // 8


def _is_start(text: bytes, found: NDArray[np.uint64]) -> NDArray[np.bool_]:
    word = np.uint64(int.from_bytes(text, "little"))
    is_same: NDArray[np.bool_] = found & _FIRST_BYTES[len(text)] == word
    return is_same
