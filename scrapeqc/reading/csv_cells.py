"""Many CSV rows at once, held as bytes and the places of their cells."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scrapeqc.reading.lines import read_blocks
from scrapeqc.reading.spans import gathered
from scrapeqc.reading.texts import Bytes, Rows

# That of a tidy copy, whose lines end in \n. Unlike a comma, it leaves 12,5 without quotes.
SEPARATOR = "\x1f"
QUOTE, CR, LF = b'"\r\n'
# A byte that UTF-8 never holds, and what Python decodes it to.
END, _END_TEXT = 0xFF, "\udcff"


def cell_ends(data: Bytes, separator: int) -> tuple[Rows, Rows]:
    """The separators and line breaks outside quotes, and the quotes."""
    marks = np.flatnonzero((data == separator) | (data == QUOTE) | (data == LF) | (data == CR))
    is_quote = data.take(marks) == QUOTE
    if not is_quote.any():
        return marks, marks[:0]
    return marks[~(np.logical_xor.accumulate(is_quote) | is_quote)], marks[is_quote]


def starts_of(ends: Rows) -> Rows:
    return np.concatenate([[0], ends[:-1] + 1])[: len(ends)]


def joined_pieces(data: Bytes, starts: Rows, ends: Rows) -> Bytes:
    """Each is followed by `END`."""
    sizes = ends - starts + 1
    pieces = gathered(data, starts, sizes)
    pieces[sizes.cumsum() - 1] = END
    return pieces


class Cells(NamedTuple):
    """Whole rows of a tidy copy."""

    data: Bytes
    # The separator or line break after each cell, with a line for each row.
    ends: Rows

    @classmethod
    def parse(cls, text: bytes, width: int) -> "Cells":
        """A last row that is not whole is left out."""
        data = np.frombuffer(text, np.uint8)
        ends = cell_ends(data, ord(SEPARATOR))[0]
        return cls(data, ends[: len(ends) - len(ends) % width].reshape(-1, width)).first(len(ends))

    def first(self, count: int) -> "Cells":
        """The first rows, or with a negative count all but the last."""
        ends = self.ends[:count]
        return Cells(self.data[: ends[-1, -1] + 1 if len(ends) else 0], ends)

    @property
    def has_line_breaks(self) -> bool:
        """Whether any cell holds one."""
        return bool(np.count_nonzero((self.data == LF) | (self.data == CR)) > len(self.ends))

    def spans(self) -> tuple[Rows, Rows]:
        """Where each cell starts and ends, inside its quotes."""
        return self._unquoted(starts_of(self.ends.ravel()).reshape(self.ends.shape), self.ends)

    def texts(self, numbers: Rows) -> list[str]:
        """Cells are numbered row by row."""
        starts = np.where(numbers, self.ends.take(numbers - 1) + 1, 0)
        joined = joined_pieces(self.data, *self._unquoted(starts, self.ends.take(numbers)))
        text = joined.tobytes().replace(b'""', b'"').decode(errors="surrogateescape")
        return text.split(_END_TEXT)[:-1]

    def column(self, at: int) -> list[str]:
        return self.texts(np.arange(at, self.ends.size, self.ends.shape[1]))

    def _unquoted(self, starts: Rows, ends: Rows) -> tuple[Rows, Rows]:
        is_quoted = self.data.take(starts) == QUOTE
        return starts + is_quoted, ends - is_quoted


def line_of(cells: Sequence[str]) -> str:
    """Quoting every cell is far quicker than asking which need it."""
    return '"' + f'"{SEPARATOR}"'.join([cell.replace('"', '""') for cell in cells]) + '"\n'


def read_copy(path: Path, width: int) -> Iterator[Cells]:
    """Its rows, below the header."""
    rest = b""
    for number, block in enumerate(read_blocks(path)):
        rest += block if number else block.partition(b"\n")[2]
        if len((cells := Cells.parse(rest, width)).ends):
            yield cells
            rest = rest[len(cells.data) :]
