"""Lines turned into columns, a few at a time, so that one test can clear many values at once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from scrapeqc.exporting.numerals import SAFE_DIGITS
from scrapeqc.reading.records import Numeral

_VALUES_IN_A_BLOCK = 4096


class Column:
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values
        types = set(map(type, values)) - {type(None)}
        # The one type of all values but None, if there is one.
        self.type = types.pop() if len(types) == 1 else None
        self.texts: list[str] = list(filter(None, values)) if self.type in (str, Numeral) else []
        self.joined = "".join(self.texts)

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.texts), default=0)

    def has_any(self, pieces: Iterable[str]) -> bool:
        return any(piece in self.joined for piece in pieces)

    @property
    def is_of_short_numbers(self) -> bool:
        """Every one of them fits a double."""
        return self.type is Numeral and self.longest <= SAFE_DIGITS and not self.has_any("eE")


def blocks(lines: Iterable[Sequence[Any]]) -> Iterator[tuple[int, list[Column]]]:
    """Each block's number of lines, and its columns."""
    rest = iter(lines)
    for first in rest:
        block = [first, *itertools.islice(rest, _VALUES_IN_A_BLOCK // (len(first) + 1))]
        yield len(block), list(map(Column, zip(*block, strict=True)))
