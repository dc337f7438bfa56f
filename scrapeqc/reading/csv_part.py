"""CSV and TSV."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrapeqc.reading import limits
from scrapeqc.reading.cells import NOT_FINITE, Cell, csv_cell
from scrapeqc.reading.csv_rows import SEPARATORS, find_separator, split_rows
from scrapeqc.reading.encoding import as_utf8
from scrapeqc.reading.fields import Field
from scrapeqc.reading.grid import NUMBER, PADDING, Grid
from scrapeqc.reading.lines import byte_size, read_head, read_lines
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.query import Query, file_literal, literal
from scrapeqc.reading.report import Report

_ZERO_LED = r"[+-]?0[0-9]+(\.[0-9]+)?"
_ZERO_LED_CELL = re.compile(f"\0[{PADDING}]*{_ZERO_LED}[{PADDING}]*\0")
_CELLS_AT_ONCE = 100_000
_USUAL_LINE_BYTES = 2**21


class CsvPart(Part):
    def __init__(self, name: str, path: Path, scratch: Path, only_text: set[str]) -> None:
        super().__init__(name, path, scratch)
        # Columns with a value like 007. All the files of a table share the set.
        self._only_text = only_text
        self._numeric: set[str] = set()
        self._header: list[str] = []
        self._columns: dict[Field, str] = {}
        self._separator = ","

    def read_head(self) -> None:
        lines, whole = read_head(self.name, self.path)
        self._separator = find_separator(lines)
        if self._separator != ",":
            self.report.note(f"cells are separated by {SEPARATORS[self._separator]}")
        report = Report()
        grid = Grid(self.name, split_rows(self.name, lines, self._separator, whole), report)
        rows = [] if whole else list(grid.records())
        if whole or grid.changed or report.notes or not rows or not all(grid.header):
            self.survey()
        else:
            self._learn(grid, rows)

    def survey(self) -> None:
        lines = read_lines(self.name, as_utf8(self.name, self.path, self.scratch, self.report))
        rows = split_rows(self.name, lines, self._separator, whole=True)
        grid = Grid(self.name, rows, self.report)
        copy = scratch_file(self.scratch)
        with copy.open("w", encoding="utf-8", newline="") as target:
            writer = csv.writer(target)
            writer.writerow(range(len(grid.names)))

            def written() -> Iterator[list[str]]:
                for row in grid.records():
                    writer.writerow(row)
                    yield row

            self._learn(grid, written())
        self.path, self._separator, self.surveyed = copy, ",", True

    def _learn(self, grid: Grid, rows: Iterable[list[str]]) -> None:
        unnamed = {
            name for name, written in zip(grid.names, grid.header, strict=True) if not written
        }
        rows, first = iter(rows), True
        while chunk := list(itertools.islice(rows, 1 + _CELLS_AT_ONCE // len(grid.names or "."))):
            for name, cells in zip(grid.names, zip(*chunk, strict=True), strict=True):
                if _ZERO_LED_CELL.search("\0" + "\0".join(cells) + "\0"):
                    self._only_text.add(name)
                if name in unnamed and "".join(cells).strip(PADDING):
                    unnamed.remove(name)
                    self.report.note(f"a column has no name, and was read as {name}")
                if first and _is_numeric(cells):
                    self._numeric.add(name)
            first = False
        self._header = grid.header
        self._columns = {Field((name,)): f"c{at}" for at, name in enumerate(grid.names)}
        self.fields = [field for field in self._columns if field.path[0] not in unnamed]

    def query(self) -> Query:
        if not self._columns:
            return Query("range(0)")
        columns = list(self._columns.values())
        longest = 2 * limits.RECORD_BYTES if self.surveyed else _USUAL_LINE_BYTES
        buffer = min(2 * longest, self.path.stat().st_size + 64)
        query = Query(
            f"""read_csv({file_literal(self.path)}, auto_detect = false, header = true,
            delim = {literal(self._separator)}, quote = '"', escape = '"', compression = 'none',
            hive_partitioning = false, max_line_size = {min(longest, buffer)},
            buffer_size = {buffer}, parallel = {not self.surveyed},
            columns = {{{", ".join(f"{column}: 'VARCHAR'" for column in columns)}}})"""
        )
        names = ", ".join(map(literal, self._header))
        longest_name = max(map(byte_size, self._header))
        is_header = " AND ".join(f"ltrim({c}, chr(65279)) IN ({names})" for c in columns[:2])
        unusual = f"""CASE WHEN c0 < '!' OR c0 IS NULL
            THEN regexp_full_match(concat({", ".join(columns)}), '\\s*')
            WHEN strlen(c0) <= {longest_name + 3} THEN {is_header} END"""
        if not self.surveyed:
            query.surprises.append(query.define(unusual))
        return query

    def cell(self, query: Query, fields: list[Field]) -> Cell:
        raw = query.spread([self._columns[field] for field in fields] or ["NULL::VARCHAR"])
        names = [field.path[0] for field in fields]
        style = query.beside(
            raw, [2 if n in self._only_text else int(n in self._numeric) for n in names]
        )
        cell = csv_cell(query, raw, only_text=f"({style} = 2)", numeric=f"({style} = 1)")
        query.surprises.append(
            f"""CASE WHEN {cell.number} IS NULL OR {cell.text} >= '1' THEN false
            ELSE regexp_full_match({cell.text}, '{_ZERO_LED}') END"""
        )
        return cell


def _is_numeric(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in (c.strip(PADDING) for c in cells[:200]) if cell]
    numbers = sum(1 for cell in filled if cell in NOT_FINITE or NUMBER.fullmatch(cell))
    return 2 * numbers > len(filled) or not filled
