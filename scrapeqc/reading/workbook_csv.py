"""Lays a sheet's cells out as CSV."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.spans import WORD, Numbers, Spans, gathered
from scrapeqc.reading.workbook_xml import SheetCells

_MOST_ROWS = 2**20
_BYTES_AT_ONCE = 2**19
_BUFFER_BYTES = 2**18
# XML cannot hold it, any more than the NUL after each cell.
_ROW_END = 1
# The first bytes of all that Python takes for white space.
_MAY_BE_SPACE = np.isin(np.arange(256), list(b" \t\r\n\xc2\xe1\xe2\xe3"))


def as_csv(
    name: str, sheet: Iterable[SheetCells], scratch: Path, budget: limits.Budget
) -> Path | None:
    """Rows are padded to one width, since a sheet leaves out the empty cells that end a row."""
    ragged, copy = scratch_file(scratch), scratch_file(scratch)
    # Of each row up to the last filled one: its bytes in `ragged`, and its cells.
    sizes, widths = array("Q"), array("I")
    with ragged.open("w+b", _BUFFER_BYTES) as between:
        for cells in sheet:
            for number, width, line in _lines(name, cells):
                if number > _MOST_ROWS or len(sizes) == _MOST_ROWS:
                    raise InputError(f"{name} has more rows than Excel's limit of {_MOST_ROWS:,}")
                if not width:
                    continue
                if (skipped := number - 1 - len(sizes)) > 0:
                    sizes.extend([0] * skipped)
                    widths.extend([0] * skipped)
                sizes.append(between.write(line))
                widths.append(width)
                budget.add_converted(name, len(line))
        widest = max(widths, default=0)
        budget.add_unpacked(name, widest * len(sizes))
        # A second column, even an empty one, leaves no doubt about the separator.
        full = max(widest, 2)
        between.seek(0)
        with copy.open("wb", _BUFFER_BYTES) as target:
            for size, width in zip(sizes, widths, strict=True):
                padding = b',""' * (full - (width or 1))
                target.write(b'"%b"%b\r\n' % (between.read(size), padding))
    ragged.unlink()
    return copy if sizes else None


def _lines(name: str, cells: SheetCells) -> Iterator[tuple[int, int, bytes]]:
    """Each row's number, its width up to the last cell that is not blank, and its line."""
    count, solid = len(cells.row_numbers), _not_blank(cells.values)
    widths = np.zeros(count, np.intp)
    np.maximum.at(widths, cells.rows[solid], cells.columns[solid])
    if widths.max() > limits.FIELDS:
        raise limits.too_many_fields(name)
    kept = np.flatnonzero(cells.columns <= widths[cells.rows])
    rows, columns, values = cells.rows[kept], cells.columns[kept], cells.values.at(kept)
    sizes = np.bincount(rows, values.sizes - 1, count)
    if sizes.max() > limits.RECORD_BYTES:
        raise limits.record_too_large(name)
    # Short XML can stand for long rows, by a far column or a long shared string.
    groups = np.cumsum(sizes + WORD * widths) // _BYTES_AT_ONCE
    for first, end in pairwise([0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), count]):
        at = slice(*np.searchsorted(rows, [first, end]))
        lines = _quoted(widths[first:end], rows[at] - first, columns[at], values.at(at))
        yield from zip(cells.row_numbers[first:end], widths[first:end].tolist(), lines, strict=True)


def _quoted(widths: Numbers, rows: Numbers, columns: Numbers, values: Spans) -> list[bytes]:
    """Each row as a CSV line without its outer quotes."""
    if not len(rows):
        return [b""] * len(widths)
    ends = np.cumsum(slots := np.maximum(widths, 1))
    # An empty cell is the NUL that ends the buffer.
    starts, sizes = np.full(ends[-1], len(values.buffer) - 1), np.ones(ends[-1], np.intp)
    places = (ends - slots)[rows] + columns - 1
    starts[places], sizes[places] = values.starts, values.sizes
    joined = gathered(values.buffer, starts, sizes)
    joined[np.cumsum(sizes)[ends - 1] - 1] = _ROW_END
    lines = joined[:-1].tobytes().replace(b'"', b'""').replace(b"\0", b'","')
    return lines.split(bytes([_ROW_END]))


def _not_blank(values: Spans) -> Numbers:
    is_solid = values.sizes > 1
    doubtful = np.flatnonzero(_MAY_BE_SPACE[values.buffer[values.starts]])
    # A long shared string may be there many times.
    _, distinct, order = np.unique(values.starts[doubtful], return_index=True, return_inverse=True)
    is_space = np.array(list(map(str.isspace, values.at(doubtful[distinct]).decoded())), bool)
    is_solid[doubtful] = ~is_space[order]
    return np.flatnonzero(is_solid)
