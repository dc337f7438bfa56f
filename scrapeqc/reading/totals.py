"""Tells a last row of totals from a record."""

import math
from collections.abc import Callable, Iterable
from functools import cache

from scrapeqc.reading.csv_numbers import NUMBER, SPELLINGS, Spelling
from scrapeqc.reading.csv_rows import PADDING

_LABELS = ("total", "totals", "sum")


class ColumnSums:
    def __init__(self, width: int) -> None:
        self._rows = 0
        # By position and spelling. One leaves once the column holds anything but such numbers.
        self._sums = {(at, spelling): 0.0 for at in range(1, width) for spelling in SPELLINGS}
        self._first_is_always_filled = True

    def add(self, column: Callable[[int], list[str]]) -> None:
        """Some more rows, given by column."""
        column = cache(column)
        self._rows += len(column(0))
        self._first_is_always_filled &= all(column(0))
        for at, spelling in list(self._sums):
            try:
                self._sums[at, spelling] += _sum_of(column(at), spelling)
            except ValueError:
                del self._sums[at, spelling]

    def may_be_totals(self, row: list[str]) -> bool:
        """Whether the row is laid out as totals are, whatever rows are yet to come."""
        readings = self._readings(row)
        return bool(readings) and all(readings)

    def are_totalled_by(self, row: list[str]) -> bool:
        readings = self._readings(row) if self._rows >= 2 else []
        matches = [[total for total, own in cell if math.isclose(total, own)] for cell in readings]
        return all(matches) and any(map(any, matches))

    def _readings(self, row: list[str]) -> list[list[tuple[float, float]]]:
        """For each filled cell, its value and its column's sum under each spelling that fits."""
        label, *cells = (cell.strip(PADDING) for cell in row)
        if label.lower().removesuffix(":") in _LABELS or (
            self._first_is_always_filled and not label
        ):
            return [self._fitting(at, cell) for at, cell in enumerate(cells, 1) if cell]
        return []

    def _fitting(self, at: int, cell: str) -> list[tuple[float, float]]:
        plain = {spelling: spelling.plain(cell) for spelling in SPELLINGS}
        return [
            (float(text), self._sums[at, spelling])
            for spelling, text in plain.items()
            if (at, spelling) in self._sums and NUMBER.fullmatch(text)
        ]


def _sum_of(cells: Iterable[str], spelling: Spelling) -> float:
    """The first cell goes alone, so that a column of long texts fails before all are respelled."""
    filled = list(filter(None, cells))
    pieces = (spelling.unmarked("\0".join(some)) for some in (filled[:1], filled[1:]) if some)
    return sum(sum(map(float, piece.split("\0"))) for piece in pieces)
