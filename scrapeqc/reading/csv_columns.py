"""What the cells of a CSV file show about its columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from scrapeqc.reading.cells import NOT_FINITE
from scrapeqc.reading.csv_cells import END, Cells, joined_pieces, starts_of
from scrapeqc.reading.csv_numbers import IN_NUMBERS, NUMBER, Evidence
from scrapeqc.reading.csv_rows import PADDING
from scrapeqc.reading.texts import Alphabet, Bytes, Rows

_AROUND_NUMBERS = Alphabet(IN_NUMBERS + PADDING)
_LONG_CELL = 100
_FIRST_CELLS = 200
_MOST_BYTES_HELD = 2**24
# Two ASCII bytes can name any column.
_TAG_BASE = 128


class Columns:
    """Each array has an entry for each column."""

    def __init__(self, width: int) -> None:
        self.is_padded, self.is_long = np.zeros((2, width), bool)
        self._first: list[list[str]] = [[] for _ in range(width)]
        self._evidence = [Evidence() for _ in range(width)]
        self._words = np.zeros(width, np.int64)
        self._patterns: Counter[bytes] = Counter()
        self._bytes_held = 0

    def add(self, cells: Cells) -> None:
        starts, ends = cells.spans()
        first, last, is_filled = cells.data.take(starts), cells.data.take(ends - 1), ends > starts
        self.is_padded |= (((first == ord(" ")) | (last == ord(" "))) & is_filled).any(axis=0)
        self.is_long |= (ends - starts).sum(axis=0) > _LONG_CELL * len(ends)
        is_framed = _AROUND_NUMBERS.holds(first) & _AROUND_NUMBERS.holds(last)
        self._words += (is_filled & ~is_framed.reshape(ends.shape)).sum(axis=0)
        found = np.flatnonzero(is_filled.ravel() & is_framed)
        self._count_patterns(cells.data, starts.take(found), ends.take(found), found)
        if wanted := _FIRST_CELLS - len(self._first[0]):
            texts = cells.texts(np.arange(ends[:wanted].size))
            for at, own in enumerate(self._first):
                own += texts[at :: len(self._first)]

    def _count_patterns(self, data: Bytes, starts: Rows, ends: Rows, numbers: Rows) -> None:
        """Numbers that differ only in their digits are judged once, behind their column's tag."""
        pieces = joined_pieces(np.append(np.zeros(2, np.uint8), data), starts, ends + 2)
        tags = starts_of((ends - starts + 3).cumsum() - 1)
        pieces[tags] = pieces[tags + 1] = 0
        is_digit = pieces - np.uint8(ord("0")) < 10
        is_leading_zero = (pieces == ord("0")) & ~np.roll(is_digit, 1)
        pieces += (np.uint8(ord("1")) - pieces) * (is_digit & ~is_leading_zero)
        pieces[tags], pieces[tags + 1] = np.divmod(numbers % len(self._first), _TAG_BASE)
        self._patterns.update(pieces.tobytes().split(bytes([END]))[:-1])
        self._bytes_held += len(pieces)
        if self._bytes_held > _MOST_BYTES_HELD:
            self.evidence()

    def evidence(self) -> list[Evidence]:
        for pattern, times in self._patterns.items():
            own = self._evidence[pattern[0] * _TAG_BASE + pattern[1]]
            own.add(pattern[2:].decode().strip(PADDING), times)
        for own, words in zip(self._evidence, self._words.tolist(), strict=True):
            own.words += words
        self._patterns.clear()
        self._words[:] = self._bytes_held = 0
        return self._evidence

    def starts_numeric(self, at: int) -> bool:
        return bool(self._first[at]) and _is_numeric(self._first[at])


def _is_numeric(cells: Sequence[str]) -> bool:
    filled = [cell for cell in (c.strip(PADDING) for c in cells) if cell]
    numbers = sum(1 for cell in filled if cell in NOT_FINITE or NUMBER.fullmatch(cell))
    return 2 * numbers > len(filled) or not filled
