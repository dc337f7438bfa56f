"""Lines turned into columns, a few at a time, so that one test can clear many values at once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from types import NoneType
from typing import Any

import msgspec

from scrapeqc.exporting.numerals import SAFE_DIGITS
from scrapeqc.reading.records import decode, decode_for_encoding, encode

# Few enough for the processor's cache, and enough to outweigh the calls for each column.
_VALUES_IN_A_BLOCK, _LEAST_LINES = 8192, 64
_MOST_BYTES = 2**22

_decode_texts = msgspec.json.Decoder(list[str | None]).decode


class Column:
    """Its values are anything that `encode` takes. All but `values` is quick to get."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.json = encode(values)
        # Whether it has only numbers, booleans and nulls.
        self.is_bare = all(self.json.find(mark, 1) < 0 for mark in b'"{[')

    @cached_property
    def values(self) -> list[Any]:
        values: list[Any] = decode(self.json.decode())
        return values

    @cached_property
    def texts(self) -> list[str | None] | None:
        """The values, if each is text or None, or else if each is a list, an object or None.

        Lists and objects are given as JSON.
        """
        with suppress(msgspec.ValidationError):
            return _decode_texts(self.json)
        with suppress(msgspec.ValidationError):
            values = decode_for_encoding(self.json)
            if {list, dict, NoneType}.issuperset(map(type, values)):
                return [None if value is None else encode(value).decode() for value in values]
        return None

    @cached_property
    def bare(self) -> list[str]:
        """The values of a bare column as they were written, with nothing for a null."""
        return self.json[1:-1].decode().replace("null", "").split(",")

    @property
    def is_of_booleans(self) -> bool:
        return self._is_made_of(b"truefalse")

    @cached_property
    def is_of_short_numbers(self) -> bool:
        """Every one of them fits a double."""
        return self._is_made_of(b"0123456789.-") and self.longest <= SAFE_DIGITS

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.bare))

    def _is_made_of(self, characters: bytes) -> bool:
        return self.is_bare and not self.json.translate(None, characters + b"[null,]")


def blocks(lines: Iterable[Sequence[Any]]) -> Iterator[tuple[int, list[Column]]]:
    """Each block's number of lines, and its columns."""
    rest, count = iter(lines), 1
    while block := list(itertools.islice(rest, count)):
        most = max(_LEAST_LINES, _VALUES_IN_A_BLOCK // (len(block[0]) or 1))
        for own_lines, columns, size in _halved(block):
            yield own_lines, columns
            count = min(most, 1 + _MOST_BYTES // 2 * own_lines // (size or 1))


def _halved(block: list[Sequence[Any]]) -> Iterator[tuple[int, list[Column], int]]:
    """As often as it takes, where lines are far longer than those before them."""
    columns = list(map(Column, zip(*block, strict=True)))
    size = sum(len(column.json) for column in columns)
    if size <= _MOST_BYTES or len(block) == 1:
        yield len(block), columns, size
    else:
        del columns
        yield from _halved(block[: len(block) // 2])
        yield from _halved(block[len(block) // 2 :])
