"""Splits CSV text into rows, and finds its separator."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.lines import NumberedLine
from scrapeqc.reading.report import Report

# The line on which a row starts, and its cells.
Row = tuple[int, list[str]]

PADDING = " \t\r\n\xa0"
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_ROWS_COMPARED = 100
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]*', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))


def split_rows(
    name: str, lines: Iterable[NumberedLine], separator: str, report: Report, *, whole: bool
) -> Iterator[Row]:
    """Unless the lines are the `whole` file, a quote still open at their end is no fault."""
    row_lines: list[str] = []
    start, ended = 1, False

    def remembered() -> Iterator[str]:
        nonlocal start, ended
        for number, line in lines:
            if not row_lines:
                start = number
            row_lines.append(line)
            yield line
        ended = True

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True)
    width = 0
    try:
        for cells in reader:
            if ended and not whole:
                return
            if ended and width and not _has_row(row_lines[1:], separator, width):
                report.damaged("cut off inside quotes", start)
            elif ended or (len(row_lines) > 1 and not _is_well_quoted(row_lines, separator)):
                opened = start + (sum(cell.count("\n") for cell in cells[:-1]) if ended else 0)
                raise InputError(f"{name}: the quote opened on line {opened} is never closed")
            elif start == 1 and _EXCEL_HINT.fullmatch(row_lines[0]):
                report.note("line 1 names the separator, and was skipped")
            else:
                width = len(cells) or width
                yield start, cells
            row_lines.clear()
    except csv.Error:
        place = f"{name}, line {start} (is a quote left open?)"
        raise limits.record_too_large(place) from None


def _has_row(lines: list[str], separator: str, width: int) -> bool:
    """Whether an open quote swallowed later records, rather than the rest of its own cell."""
    return any(line.count(separator) >= width - 1 for line in lines if line.strip())


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """An open quote swallows lines until a later cell's quote closes it in mid-cell."""
    trimmed = (line.replace(f'" {separator}', f'"{separator}').rstrip(" \r\n") for line in lines)
    try:
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def find_separator(lines: list[str]) -> str:
    """The one under which most rows, the header among them, have the same number of cells."""
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        return hint[1]

    def fit(separator: str) -> tuple[float, int]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            widths = [len(row) for row in itertools.islice(filter(None, reader), _ROWS_COMPARED)]
        except csv.Error:
            return 0, 0
        split = Counter(width for width in widths if width > 1)
        width, rows = max(split.items(), key=lambda item: item[::-1], default=(1, 0))
        if not split and any(other in "".join(lines[:1]) for other in SEPARATORS):
            return 0, 0
        if widths and width == widths[0]:
            return (rows + 0.5) / len(widths), width
        return (rows / len(widths), width) if 2 * rows >= len(widths) > 0 and rows > 1 else (0, 0)

    return max(SEPARATORS, key=fit)
