"""Many short texts as spans of one buffer. An object for each would cost more than reading it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.texts import Bytes

Numbers = NDArray[np.intp]

WORD = 8


class Spans(NamedTuple):
    """UTF-8 texts. A NUL follows each in the buffer, and counts in its size."""

    buffer: Bytes
    starts: Numbers
    sizes: Numbers

    @classmethod
    def split(cls, ended: bytes) -> "Spans":
        buffer = np.frombuffer(ended, np.uint8)
        ends = np.flatnonzero(buffer == 0) + 1
        sizes = np.diff(ends, prepend=0)
        return cls(buffer, ends - sizes, sizes)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Spans":
        return cls.split("\0".join([*texts, ""]).encode())

    def at(self, places: Numbers | slice) -> "Spans":
        return Spans(self.buffer, self.starts[places], self.sizes[places])

    def joined(self) -> Bytes:
        return gathered(self.buffer, self.starts, self.sizes)

    def decoded(self) -> list[str]:
        return self.joined().tobytes().decode().split("\0")[:-1]


def gathered(buffer: Bytes, starts: Numbers, sizes: Numbers) -> Bytes:
    """The spans, one after the other.

    numpy copies pieces of one size quickly, and two pieces of 8 bytes cover a span of 8 to 15.
    """
    ends, bits = np.cumsum(sizes), np.frexp(sizes)[1]
    joined = np.empty(sizes.sum(), np.uint8)
    for bit in range(bits.max(initial=0)):
        if len(at := np.flatnonzero(bits == bit + 1)):
            source, target = (_from_each_byte(each, f"V{2**bit}") for each in (buffer, joined))
            start, size, end = starts[at], sizes[at], ends[at]
            target[end - size] = source[start]
            target[end - 2**bit] = source[start + size - 2**bit]
    return joined


def words(buffer: Bytes) -> NDArray[np.uint64]:
    """For each place, the eight bytes from there, with the first as the lowest."""
    return _from_each_byte(buffer, "<u8")


def _from_each_byte(buffer: Bytes, kind: str) -> NDArray[Any]:
    count = max(0, len(buffer) - np.dtype(kind).itemsize + 1)
    return np.ndarray((count,), kind, buffer, strides=(1,))
