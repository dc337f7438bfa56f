"""Rows of cells as people lay them out: finds the header, and tells records from other rows."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from scrapeqc.reading import limits
from scrapeqc.reading.csv_numbers import NUMBER
from scrapeqc.reading.csv_rows import PADDING, Row
from scrapeqc.reading.lines import is_torn
from scrapeqc.reading.report import Report
from scrapeqc.reading.totals import ColumnSums
from scrapeqc.wording import counted, printable

_AROUND_NAMES = PADDING + "\ufeff"
_MOST_TITLE_ROWS = 20
_ROWS_SUMMED_AT_ONCE = 100


class Grid:
    def __init__(self, name: str, rows: Iterable[Row], report: Report) -> None:
        self._report = report
        # Whether any row was left out or had its cells moved.
        self.changed = False
        filled = self._without_empty(rows)
        top = list(itertools.islice(filled, 2 * _MOST_TITLE_ROWS))
        at = _header_position([cells for _, cells in top])
        for line, _ in top[:at]:
            self.changed = True
            report.note(f"line {line} is a title, and was skipped")
        self.header = _trimmed(top[at][1]) if top else []
        if top and self.header != top[at][1]:
            report.note("spaces around names were ignored")
        if len(self.header) > limits.FIELDS:
            raise limits.too_many_fields(name)
        self.names = self._distinct_names()
        self._rows = itertools.chain(top[at + 1 :], filled)
        self._sums = ColumnSums(len(self.header))

    def records(self) -> Iterator[list[str]]:
        """The sound rows, each with one cell for each name, without a last row of totals."""
        rows, sums = self._sound_rows(), self._sums
        held: list[Row] = []
        while chunk := list(itertools.islice(rows, _ROWS_SUMMED_AT_ONCE)):
            *earlier, last = held + chunk
            held, records = [last], [cells for _, cells in earlier]
            sums.add(records)
            yield from records
        for line, cells in held:
            if sums.are_totalled_by(cells):
                self.changed = True
                self._report.note(f"line {line} is a row of totals, and was skipped")
            else:
                yield cells

    def may_be_totals(self, row: list[str]) -> bool:
        """Whether a row from further on could total the records read so far, and those between."""
        return self._sums.may_be_totals(row)

    def _sound_rows(self) -> Iterator[Row]:
        header, width = self.header, len(self.header)
        named, order = set(header), None
        least = max((at + 1 for at, name in enumerate(header) if name), default=0)
        for line, cells in self._rows:
            if cells[0].strip(_AROUND_NAMES) in named and sorted(_trimmed(cells)) == sorted(header):
                self._report.skip("repeated header", line)
                self.changed = True
                again = _trimmed(cells)
                order = None if again == header else [again.index(name) for name in header]
            elif len(cells) < least:
                self._damaged(f"fewer cells than the header's {width}", line)
            elif len(cells) > width and any(_trimmed(cells[width:])):
                self._damaged(f"more cells than the header's {width}", line)
            elif is_torn("".join(cells)):
                self._damaged("not valid UTF-8", line)
            else:
                if len(cells) != width:
                    self.changed = True
                    cells = (cells + [""] * width)[:width]
                yield line, (cells if order is None else [cells[at] for at in order])

    def _damaged(self, why: str, line: int) -> None:
        self.changed = True
        self._report.damaged(why, line)

    def _without_empty(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if (cells and cells[0].strip(PADDING)) or "".join(cells).strip(PADDING):
                yield line, cells
            else:
                self.changed = True
                self._report.skip("empty row", line)

    def _distinct_names(self) -> list[str]:
        names: dict[str, None] = {}
        taken = set(self.header)
        for position, written in enumerate(self.header, 1):
            name = printable(written, len(written)) if is_torn(written) else written
            if not name or name in names:
                first = (2,) if name else (position,)
                variants = (f"{name or 'column'}_{n}" for n in itertools.count(*first))
                name = next(variant for variant in variants if variant not in taken)
                taken.add(name)
                if written:
                    times = counted(self.header.count(written), "column")
                    self._report.note(
                        f"{times} are named {printable(written)}; column {position} was read as "
                        + printable(name)
                    )
            names[name] = None
        return list(names)


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(_AROUND_NAMES) for cell in cells]


def _header_position(rows: list[list[str]]) -> int:
    return _below_sparse_rows(rows) or _below_short_rows(rows)


def _below_short_rows(rows: list[list[str]]) -> int:
    """A title with a comma in it fills more cells, but still has fewer than the table."""
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0
    at = next((at for at, row in enumerate(rows) if len(row) >= width), 0)
    if not 0 < at < min(_MOST_TITLE_ROWS, len(rows) - 1):
        return 0
    header, record = _trimmed(rows[at]), _trimmed(rows[at + 1])
    is_header = all(header) and not any(cell[0].isdigit() for cell in header)
    return at if is_header and any(cell[:1].isdigit() for cell in record) else 0


def _below_sparse_rows(rows: list[list[str]]) -> int:
    """Title rows fill few cells, and the header below them is all distinct words."""
    filled = [[cell for cell in _trimmed(row) if cell] for row in rows]
    width = max(map(len, filled), default=0)
    for at, cells in enumerate(filled[:_MOST_TITLE_ROWS]):
        if 2 * len(cells) > width:
            is_header = len(set(cells)) > len(cells) // 2 and not all(map(NUMBER.fullmatch, cells))
            as_wide = sum(len(row) >= len(rows[at]) for row in rows[at:])
            above_is_title = all(row[0].strip() or len(row) > 2 for row in rows[:at])
            return at if is_header and above_is_title and 2 * as_wide > len(rows) - at else 0
    return 0
