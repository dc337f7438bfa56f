"""Tidies ordinary CSV rows in bulk, to just what a careful reading of each would give."""

import codecs
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.csv_cells import CR, END, LF, QUOTE, SEPARATOR, Cells, cell_ends, starts_of
from scrapeqc.reading.csv_rows import SEPARATORS
from scrapeqc.reading.lines import Taken
from scrapeqc.reading.texts import Bytes, Rows

_SPACE = ord(" ")


class PlainRows(NamedTuple):
    cells: Cells
    taken: Taken
    # These count the block's lines from 0.
    empty_lines: list[int]
    line_of_last_row: int


def plain_rows(block: bytes, separator: str, width: int) -> PlainRows | None:
    """The block's whole rows, if each is an empty line or has that many well-quoted cells."""
    if separator not in SEPARATORS or not _is_ordinary_text(block):
        return None
    data = np.frombuffer(block, np.uint8)
    ends, quotes = cell_ends(data, ord(separator))
    ends_row = data.take(ends) != ord(separator)
    if not ends_row.any():
        return None
    whole = len(ends) - ends_row[::-1].argmax()
    ends, ends_row = ends[:whole], ends_row[:whole]
    data, starts = data[: ends[-1] + 1], starts_of(ends)
    # An empty line, or the \n of a \r\n.
    is_void = ends_row & np.roll(ends_row, 1) & (starts == ends)
    is_spaced = data.take(starts) == _SPACE
    is_dropped, is_cell = is_void | is_spaced, ~is_void
    if not (
        _has_width(ends_row[is_cell], width)
        and _are_well_quoted(data, starts + is_spaced, ends, quotes[quotes < len(data)])
    ):
        return None
    tidy = data.copy()
    tidy[ends] = np.where(ends_row, np.uint8(LF), np.uint8(ord(SEPARATOR)))
    if is_dropped.any():
        tidy[starts[is_dropped]] = END
        tidy = np.frombuffer(tidy.tobytes().replace(bytes([END]), b""), np.uint8)
        ends = (ends - is_dropped.cumsum())[is_cell]
    line_starts = _line_starts(data)
    empty_lines = np.flatnonzero(np.isin(line_starts, starts[is_void], kind="table"))
    last_row = int(line_starts.searchsorted(starts[is_cell][-width]))
    cells, taken = Cells(tidy, ends.reshape(-1, width)), Taken(len(data), len(line_starts))
    return PlainRows(cells, taken, empty_lines.tolist(), last_row)


def _is_ordinary_text(block: bytes) -> bool:
    try:
        text = block.decode()
    except UnicodeDecodeError:
        return False
    return SEPARATOR not in text and codecs.BOM_UTF8.decode() not in text


def _has_width(ends_row: NDArray[np.bool_], width: int) -> bool:
    last_cells = np.arange(width - 1, len(ends_row), width)
    return len(ends_row) > 0 and np.array_equal(np.flatnonzero(ends_row), last_cells)


def _are_well_quoted(data: Bytes, starts: Rows, ends: Rows, quotes: Rows) -> bool:
    """Each quote is a cell's first or last byte, or one of a pair between those."""
    first = data.take(starts)
    opening, closing = quotes[::2], quotes[1::2]
    is_paired = np.roll(opening, -1) == closing + 1
    is_quoted = first == QUOTE
    return (
        _SPACE not in first
        and np.array_equal(starts[is_quoted], opening[~np.roll(is_paired, 1)])
        and np.array_equal(ends[is_quoted] - 1, closing[~is_paired])
    )


def _line_starts(data: Bytes) -> Rows:
    breaks = np.flatnonzero((data == LF) | (data == CR))
    is_half = (data.take(breaks) == CR) & (data.take(breaks + 1, mode="clip") == LF)
    return starts_of(breaks[~is_half])
