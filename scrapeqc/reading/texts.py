"""A column of texts as DuckDB hands it over, examined by its bytes and not text by text."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Counts = NDArray[np.int32]
Bytes = NDArray[np.uint8]
_MOST_BYTES_SIFTED = 40
_BYTES_IN_CACHE = 2**18


class Alphabet:
    """The bytes that occur in some characters."""

    def __init__(self, characters: str) -> None:
        own = set(characters.encode())
        self._table = bytes(byte in own for byte in range(256))

    def holds(self, found: Bytes) -> NDArray[np.bool_]:
        return np.frombuffer(found.tobytes().translate(self._table), np.bool_)


class Texts:
    """NULL is a text of no bytes."""

    def __init__(self, array: Any) -> None:
        view = array.view()
        offsets = np.frombuffer(view.buffer(1), np.int32, view.length + 1)
        self._offsets = offsets.astype(np.intp)
        self._starts, self._ends = self._offsets[:-1], self._offsets[1:]
        self.sizes: Counts = offsets[1:] - offsets[:-1]
        self.total_bytes = int(self._offsets[-1])
        self._data = np.frombuffer(view.buffer(2) if self.total_bytes else b"\0", np.uint8)
        self._signed = self._data[: self.total_bytes].view(np.int8)
        # The least byte if all are ASCII, and negative otherwise.
        self.lowest = int(np.minimum.reduce(self._signed[:_BYTES_IN_CACHE], initial=127))
        if self.lowest >= 0 and self.total_bytes > _BYTES_IN_CACHE:
            self.lowest = min(self.lowest, int(self._signed[_BYTES_IN_CACHE:].min()))

    @cached_property
    def first(self) -> Bytes:
        """A text of no bytes gives a neighbour's."""
        return self._data.take(self._starts, mode="wrap")

    @cached_property
    def lowest_first(self) -> int:
        """As `lowest`, of the first bytes."""
        return int(np.minimum.reduce(self.first.view(np.int8)))

    def lengths(self) -> Counts:
        """In characters: the bytes, less those that continue a character."""
        if self.lowest >= 0:
            return self.sizes
        before = _continuing_before(self._signed, self._offsets)
        return self.sizes - (before[1:] - before[:-1])

    def byte_at(self, position: int, rows: Rows) -> Bytes:
        """A shorter text gives its last byte."""
        places = np.minimum(self._starts.take(rows) + position, self._ends.take(rows) - 1)
        return self._data.take(places)

    def joined(self) -> bytes:
        return self._signed.tobytes()

    def any_starts_with(self, characters: str) -> bool:
        found = self.first.tobytes()
        pieces = (piece for piece in map(str.encode, characters) if piece[0] in found)
        return any(self._any_holds(piece, self._starts) for piece in pieces)

    def any_ends_with(self, characters: str) -> bool:
        found = self._data.take(self._ends - 1, mode="wrap").tobytes()
        pieces = (piece for piece in map(str.encode, characters) if piece[-1] in found)
        return any(self._any_holds(piece, self._ends - len(piece)) for piece in pieces)

    def _any_holds(self, piece: bytes, places: Rows) -> bool:
        places = places[self.sizes >= len(piece)]
        for position, byte in enumerate(piece):
            places = places[self._data.take(places + position) == byte]
        return bool(len(places))

    def framed_by(self, alphabet: Alphabet) -> Rows:
        """The texts whose first and last bytes are in the alphabet."""
        rows = alphabet.holds(self.first).nonzero()[0]
        if not len(rows):
            return rows
        last = self._data.take(self._ends.take(rows) - 1, mode="wrap")
        return rows[alphabet.holds(last) & (self.sizes.take(rows) > 0)]

    def made_of(self, alphabet: Alphabet, rows: Rows) -> Rows:
        """Those of the rows that may hold nothing else. Only their first bytes are looked at."""
        for position in range(1, min(self.sizes[rows].max(initial=0), _MOST_BYTES_SIFTED)):
            rows = rows[alphabet.holds(self.byte_at(position, rows))]
            if not len(rows):
                break
        return rows

    def pick(self, rows: Rows) -> list[str]:
        data = self._data.data
        spans = zip(self._starts.take(rows).tolist(), self._ends.take(rows).tolist(), strict=True)
        return [data[start:end].tobytes().decode() for start, end in spans]


def _continuing_before(signed: NDArray[np.int8], places: Rows) -> Counts:
    """How many bytes that continue a character lie before each place, counted 64 at a time."""
    words = np.zeros(len(signed) // 64 + 1, "<u8")
    for start in range(0, len(signed), _BYTES_IN_CACHE):
        bits = np.packbits(signed[start : start + _BYTES_IN_CACHE] < -64, bitorder="little")
        words.view(np.uint8)[start // 8 :][: len(bits)] = bits
    through_word = np.bitwise_count(words).cumsum(dtype=np.int32)
    word = places >> 6
    from_place = words.take(word) >> (places & 63).view(np.uint64)
    counts: Counts = through_word.take(word) - np.bitwise_count(from_place)
    return counts
