"""CSV and TSV."""

import csv
import itertools
from pathlib import Path

from scrapeqc.reading import limits
from scrapeqc.reading.cells import SQL_PADDING, Cell, Kind, csv_cell
from scrapeqc.reading.csv_cells import SEPARATOR, Cells, line_of
from scrapeqc.reading.csv_columns import Columns
from scrapeqc.reading.csv_copy import Copier, respell
from scrapeqc.reading.csv_numbers import (
    ANY_SPELLING,
    MARK,
    MINUS,
    NUMBER,
    ZERO_LED,
    choose_spellings,
)
from scrapeqc.reading.csv_rows import PADDING, SEPARATORS, find_separator, split_rows
from scrapeqc.reading.encoding import as_utf8
from scrapeqc.reading.fields import Field
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.lines import byte_size, open_text, read_head, read_tail
from scrapeqc.reading.part import HeadValue, Part, scratch_file
from scrapeqc.reading.query import Query, file_literal, literal
from scrapeqc.reading.report import Report
from scrapeqc.reading.shortcuts import Shortcut, csv_shortcut

_TAIL_BYTES = 2**21
# DuckDB makes one batch of a buffer where a line may be as long. Smaller batches cost more calls,
# and larger ones more memory.
_BUFFER_BYTES = 7 * 2**20
_LAST_BUFFERS, _BUFFERS_TRIED = 3, 100


class CsvPart(Part):
    def __init__(
        self, name: str, path: Path, scratch: Path, report: Report, only_text: set[str]
    ) -> None:
        super().__init__(name, path, scratch, report)
        # Columns with a value like 007. All the files of a table share the set.
        self._only_text = only_text
        self._numeric: set[str] = set()
        self._padded: set[Field] = set()
        self._is_serial = self._has_long_rows = False
        self._buffer = _BUFFER_BYTES
        self._long: set[Field] = set()
        self._header: list[str] = []
        self._columns: dict[Field, str] = {}
        self._separator = ","

    def read_head(self) -> None:
        lines, whole = read_head(self.name, self.path)
        self._separator = find_separator(lines)
        if self._separator != "," and any(self._separator in line for line in lines):
            separator = SEPARATORS.get(self._separator, repr(self._separator))
            self.report.note(f"cells are separated by {separator}")
        report = Report()
        head = split_rows(self.name, enumerate(lines, 1), self._separator, report, whole=whole)
        grid = Grid(self.name, head, report)
        rows = [] if whole else list(grid.records())
        is_plain = rows and not grid.changed and not report.notes
        last = _last_row(self.path, self._separator) if is_plain else None
        if last is not None and len(last) == len(grid.names) and not grid.sums.may_be_totals(last):
            columns = Columns(len(grid.names))
            columns.add(Cells.parse("".join(map(line_of, rows)).encode(), len(grid.names)))
            pairs = zip(grid.header, columns.evidence(), strict=True)
            if all(
                (name or seen.is_filled) and not seen.may_be_respelled(self._separator)
                for name, seen in pairs
            ):
                self._learn(grid, columns)
                self._plan_threads()
                return
        self.survey()

    def _plan_threads(self) -> None:
        """Among cells of several lines, DuckDB's threads can miscount rows with no error.

        They do so in a lone column, and where one of the last buffers ends inside a \\r\\n.
        """
        sizes = range(_BUFFER_BYTES, _BUFFER_BYTES + _BUFFERS_TRIED)
        safe = next((size for size in sizes if not _ends_a_buffer_in_cr(self.path, size)), None)
        self._buffer, self._is_serial = safe or _BUFFER_BYTES, not safe or len(self._columns) == 1

    def survey(self) -> None:
        source = as_utf8(self.name, self.path, self.scratch, self.report)
        copier = Copier(self.name, source, self._separator, self.report)
        copier.write(copy := scratch_file(self.scratch))
        self._learn(copier.grid, copier.columns)
        names = copier.grid.names
        evidence = dict(zip(names, copier.columns.evidence(), strict=True))
        if chosen := choose_spellings(evidence, self._separator, self.report):
            self._numeric.update(chosen)
            spellings = {at: chosen[name] for at, name in enumerate(names) if name in chosen}
            spelled, copy = copy, scratch_file(self.scratch)
            respell(spelled, copy, len(names), spellings)
            spelled.unlink()
        self.path, self._separator, self.surveyed = copy, SEPARATOR, True
        self._has_long_rows = 2 * copier.longest >= _BUFFER_BYTES
        # A small copy may yet be joined by others, of which nothing is known here.
        is_small = copy.stat().st_size <= _BUFFER_BYTES
        self._is_serial = copier.has_line_breaks or self._has_long_rows or is_small

    def _learn(self, grid: Grid, columns: Columns) -> None:
        self._header = grid.header
        self._columns = {Field((name,)): f"c{at}" for at, name in enumerate(grid.names)}
        self.fields = []
        for at, (name, seen) in enumerate(zip(grid.names, columns.evidence(), strict=True)):
            field = Field((name,))
            if columns.is_padded[at]:
                self._padded.add(field)
            if columns.is_long[at]:
                self._long.add(field)
            if seen.zero_led:
                self._only_text.add(name)
            if columns.starts_numeric(at):
                self._numeric.add(name)
            if seen.is_filled and not grid.header[at]:
                self.report.note(f"a column has no name, and was read as {name}")
            if seen.is_filled or grid.header[at]:
                self.fields.append(field)

    def glance(self, fields: list[Field], records: int) -> list[list[HeadValue]]:
        with open_text(self.path) as file:
            reader = csv.reader(file, delimiter=self._separator, skipinitialspace=True)
            try:
                rows = [
                    row
                    for row in itertools.islice(reader, 1, records + 1)
                    if len(row) == len(self._columns)
                ]
            except csv.Error:
                rows = []
        positions = {field: at for at, field in enumerate(self._columns)}
        return [
            [_glance_at(row[at].strip(PADDING), field.path[0] in self._only_text) for row in rows]
            for field, at in zip(fields, map(positions.__getitem__, fields), strict=True)
        ]

    def query(self) -> Query:
        return self._query(self._is_serial)

    def streaming_query(self) -> Query:
        """A thread can take a line in a cell for a row, which DuckDB reports only at the end."""
        return self._query(self._is_serial or not self.surveyed)

    def _query(self, is_serial: bool) -> Query:
        if not self._columns:
            return Query("range(0)")
        columns = list(self._columns.values())
        buffer = 4 * limits.RECORD_BYTES if self._has_long_rows else self._buffer
        buffer = min(buffer, self.path.stat().st_size + 64)
        query = Query(
            f"""read_csv({file_literal(self.path)}, auto_detect = false, header = true,
            delim = {literal(self._separator)}, quote = '"', escape = '"', compression = 'none',
            hive_partitioning = false, max_line_size = {buffer},
            buffer_size = {buffer}, parallel = {not is_serial},
            columns = {{{", ".join(f"{column}: 'VARCHAR'" for column in columns)}}})""",
            is_serial=is_serial,
        )
        names = ", ".join(map(literal, self._header))
        is_header = " AND ".join(
            f"trim(concat({c}), {SQL_PADDING}) IN ({names})" for c in columns[:2]
        )
        has_name = f"concat(c0) IN ({names}) OR c0 < '!' OR suffix(c0, ' ')"
        longest_name = max(map(byte_size, self._header))
        unusual = f"""CASE WHEN c0 BETWEEN '!' AND '~' AND strlen(c0) > {longest_name}
                AND NOT suffix(c0, ' ') THEN false
            WHEN prefix(c0, chr(65279)) THEN true
            WHEN (c0 < '!' OR c0 IS NULL OR prefix(c0, chr(160)))
                AND trim(concat({", ".join(columns)}), {SQL_PADDING}) = '' THEN true
            WHEN {has_name} THEN {is_header} END"""
        if not self.surveyed:
            query.surprises.append(query.define(unusual))
        return query

    def cell(self, query: Query, fields: list[Field]) -> Cell:
        raw = query.spread([self._columns[field] for field in fields] or ["(NULL::VARCHAR)"])
        names = [field.path[0] for field in fields]
        style = query.beside(
            raw, [2 if n in self._only_text else int(n in self._numeric) for n in names]
        )
        cell = csv_cell(query, raw, only_text=f"({style} = 2)", numeric=f"({style} = 1)")
        query.surprises.append(
            f"""CASE WHEN {cell.number} IS NULL OR {cell.text} >= '1' THEN false
            ELSE regexp_full_match({cell.text}, '{ZERO_LED.pattern}') END"""
        )
        query.surprises.append(
            f"""CASE WHEN {cell.number} IS NOT NULL THEN false
            WHEN {cell.text} >= ':' AND NOT prefix({cell.text}, '{MINUS}') THEN false
            WHEN regexp_full_match({cell.text}, {literal(ANY_SPELLING)})
                THEN regexp_matches({cell.text}, {literal(MARK)}) ELSE false END"""
        )
        return cell

    def missed(self, field: Field) -> None:
        """Spaces around cells are the likeliest cause, and the cheapest to allow for."""
        if self.plain[field] == Kind.TEXT and field not in self._padded:
            self._padded.add(field)
        else:
            super().missed(field)

    def shortcut(self, query: Query, field: Field, kind: Kind) -> Shortcut | None:
        name = field.path[0]
        if (name in self._only_text and kind != Kind.TEXT) or (
            name in self._numeric - self._only_text and kind == Kind.TEXT
        ):
            return None
        # A shortcut hands over every text, and a serial scan comes 131,072 rows at a time.
        if self._is_serial and field in self._long:
            return None
        return csv_shortcut(
            query,
            self._columns[field],
            kind,
            only_text=name in self._only_text,
            trims=field in self._padded,
        )


def _glance_at(text: str, only_text: bool) -> HeadValue:
    if not text or only_text:
        return Kind.TEXT if text else Kind.EMPTY, text
    if text.lower() in ("true", "false"):
        return Kind.BOOLEAN, text.lower()
    return Kind.NUMBER if NUMBER.fullmatch(text) else Kind.TEXT, text


def _ends_a_buffer_in_cr(path: Path, buffer: int) -> bool:
    with path.open("rb") as file:
        for end in range(buffer, path.stat().st_size, buffer)[-_LAST_BUFFERS:]:
            file.seek(end - 1)
            if file.read(1) == b"\r":
                return True
    return False


def _last_row(path: Path, separator: str) -> list[str] | None:
    """None unless it is one short line: DuckDB silently drops a last row that outgrows a buffer."""
    tail = read_tail(path, _TAIL_BYTES).rstrip(b"\r\n")
    line_end = tail.rfind(b"\n")
    line_end = max(line_end, tail.rfind(b"\r", line_end + 1))
    if line_end < 0 or tail.count(b'"', line_end) % 2:
        return None
    line = tail[line_end + 1 :].decode(errors="replace")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
