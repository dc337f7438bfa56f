"""Rows of cells as people lay them out: finds the header, and tells records from other rows."""

import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial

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
        self._read_ahead, self._rows = deque(top[at + 1 :]), filled
        self._named = set(self.header)
        # Where each column is, below a repeated header that has them in another order.
        self._order: list[int] | None = None
        self.sums = ColumnSums(len(self.header))

    def records(self) -> Iterator[list[str]]:
        """The sound rows, without a last row of totals."""
        rows = self.sound_rows()
        held: list[Row] = []
        while chunk := list(itertools.islice(rows, _ROWS_SUMMED_AT_ONCE)):
            *earlier, last = held + chunk
            held, records = [last], [cells for _, cells in earlier]
            self.sums.add(partial(_column, records))
            yield from records
        yield from (row[1] for row in held if not self.skips_as_totals(row))

    def skips_as_totals(self, last: Row) -> bool:
        """`sums` must hold all the rows above it."""
        line, cells = last
        if is_totals := self.sums.are_totalled_by(cells):
            self.changed = True
            self._report.note(f"line {line} is a row of totals, and was skipped")
        return is_totals

    @property
    def is_level_with_file(self) -> bool:
        """Whether the file's next row comes next, with its cells where they are."""
        return not self._read_ahead and self._order is None

    def are_names_or_empty(self, cells: list[str]) -> list[bool]:
        return [not text or text in self._named for text in _trimmed(cells)]

    def sound_rows(self) -> Iterator[Row]:
        """Each has one cell for each name."""
        header, width, named = self.header, len(self.header), self._named
        least = max((at + 1 for at, name in enumerate(header) if name), default=0)
        while row := (self._read_ahead.popleft() if self._read_ahead else next(self._rows, None)):
            line, cells = row
            if cells[0].strip(_AROUND_NAMES) in named and sorted(_trimmed(cells)) == sorted(header):
                self._report.skip("repeated header", line)
                self.changed = True
                again = _trimmed(cells)
                self._order = None if again == header else [again.index(name) for name in header]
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
                yield line, (cells if self._order is None else [cells[at] for at in self._order])

    def skip_empty(self, line: int) -> None:
        self.changed = True
        self._report.skip("empty row", line)

    def _damaged(self, why: str, line: int) -> None:
        self.changed = True
        self._report.damaged(why, line)

    def _without_empty(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if (cells and cells[0].strip(PADDING)) or "".join(cells).strip(PADDING):
                yield line, cells
            else:
                self.skip_empty(line)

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


def _column(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows]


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
