"""Writes the tidy copy of a CSV file: its sound rows, with plain numbers."""

import itertools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from scrapeqc.reading.csv_cells import END, SEPARATOR, Cells, line_of, read_copy
from scrapeqc.reading.csv_columns import Columns
from scrapeqc.reading.csv_numbers import Spelling
from scrapeqc.reading.csv_rows import split_rows
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.lines import BLOCK_BYTES, LineReader, Taken
from scrapeqc.reading.plain_rows import plain_rows
from scrapeqc.reading.report import Report

_REMEMBERED_NUMBERS = 2**16
_LONGEST_REMEMBERED = 32


class Copier:
    """Ordinary rows pass in bulk, and the others one by one through the grid."""

    def __init__(self, name: str, source: Path, separator: str, report: Report) -> None:
        self._reader, self._separator = LineReader(name, source), separator
        rows = split_rows(name, self._reader, separator, report, whole=True)
        self.grid = Grid(name, rows, report)
        self._width = len(self.grid.names)
        self.columns = Columns(self._width)
        # The size of the largest batch of rows, which no row exceeds.
        self.longest = 0
        self.has_line_breaks = False
        self._lines: list[str] = []
        self._characters = self._last_line = 0
        # The latest rows wait, since they may end in totals.
        self._held: Cells | None = None

    def write(self, copy: Path) -> None:
        with copy.open("wb") as self._target:
            self._target.write(_header(self._width))
            for line, cells in self.grid.sound_rows():
                self._last_line = line
                self._lines.append(line_of(cells))
                self._characters += len(self._lines[-1])
                if self._characters > BLOCK_BYTES:
                    self._end_lines()
                if self.grid.is_level_with_file:
                    self._reader.offer(self._take)
            self._end_lines()
            if self._held and self._ends_in_totals(self._held, copy):
                self._held = self._held.first(-1)
            self._hold(None)

    def _take(self, block: bytes, first_line: int) -> Taken:
        plain = plain_rows(block, self._separator, self._width)
        if plain is None or not self._are_records(plain.cells):
            return Taken()
        for line in plain.empty_lines:
            self.grid.skip_empty(first_line + line)
        self._end_lines()
        self._hold(plain.cells)
        self._last_line = first_line + plain.line_of_last_row
        return plain.taken

    def _are_records(self, cells: Cells) -> bool:
        """Each row needs one cell that neither an empty row nor a header has."""
        suspects = np.arange(0, cells.ends.size, self._width)
        for _ in range(self._width):
            suspects = suspects[self.grid.are_names_or_empty(cells.texts(suspects))] + 1
            if not len(suspects):
                return True
        return False

    def _end_lines(self) -> None:
        if self._lines:
            self._hold(Cells.parse("".join(self._lines).encode(), self._width))
            self._lines, self._characters = [], 0

    def _hold(self, cells: Cells | None) -> None:
        if self._held and len(self._held.data):
            self._target.write(self._held.data.tobytes())
            self.columns.add(self._held)
            self.longest = max(self.longest, len(self._held.data))
            self.has_line_breaks = self.has_line_breaks or self._held.has_line_breaks
        self._held = cells

    def _ends_in_totals(self, held: Cells, copy: Path) -> bool:
        last = held.texts(np.arange(held.ends.size)[-self._width :])
        if not self.grid.sums.may_be_totals(last):
            return False
        self._target.flush()
        for cells in itertools.chain(read_copy(copy, self._width), [held.first(-1)]):
            self.grid.sums.add(cells.column)
        return self.grid.skips_as_totals((self._last_line, last))


def respell(source: Path, target: Path, width: int, spellings: Mapping[int, Spelling]) -> None:
    """`spellings` are by column, from left to right."""
    plain = {spelling: _Respelled(spelling) for spelling in set(spellings.values())}
    with target.open("wb") as file:
        file.write(_header(width))
        for cells in read_copy(source, width):
            bounds = np.stack([side[:, list(spellings)] for side in cells.spans()], axis=-1)
            pieces = np.insert(cells.data, bounds.ravel(), END).tobytes().split(bytes([END]))
            for at, spelling in enumerate(spellings.values()):
                own = slice(2 * at + 1, None, 2 * len(spellings))
                pieces[own] = map(plain[spelling].__getitem__, pieces[own])
            file.write(b"".join(pieces))


class _Respelled(dict[bytes, bytes]):
    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling

    def __missing__(self, cell: bytes) -> bytes:
        plain = self._spelling.plain(cell.decode()).encode()
        if len(self) < _REMEMBERED_NUMBERS and len(cell) <= _LONGEST_REMEMBERED:
            self[cell] = plain
        return plain


def _header(width: int) -> bytes:
    return SEPARATOR.join(map(str, range(width))).encode() + b"\n"
