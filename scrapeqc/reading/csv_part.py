"""CSV and TSV."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrapeqc.reading import limits
from scrapeqc.reading.cells import NOT_FINITE, SQL_PADDING, Cell, Kind, csv_cell
from scrapeqc.reading.csv_numbers import (
    ANY_SPELLING,
    MARK,
    MINUS,
    NUMBER,
    choose_spellings,
    has_spelled_number,
)
from scrapeqc.reading.csv_rows import PADDING, SEPARATORS, find_separator, split_rows
from scrapeqc.reading.encoding import as_utf8
from scrapeqc.reading.fields import Field
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.lines import byte_size, open_text, read_head, read_lines
from scrapeqc.reading.part import HeadValue, Part, scratch_file
from scrapeqc.reading.query import Query, file_literal, literal
from scrapeqc.reading.report import Report
from scrapeqc.reading.shortcuts import Shortcut, csv_shortcut

_ZERO_LED = r"[+-]?0[0-9]+(\.[0-9]+)?"
_ZERO_LED_CELL = re.compile(f"\0[{PADDING}]*{_ZERO_LED}[{PADDING}]*\0")
_LONG_CELL = 100
_CELLS_AT_ONCE = 100_000
_TAIL_BYTES = 2**21
# DuckDB makes one batch of a buffer where a line may be as long. Smaller batches cost more calls,
# and larger ones more memory.
_BUFFER_BYTES = 7 * 2**20


class CsvPart(Part):
    def __init__(self, name: str, path: Path, scratch: Path, only_text: set[str]) -> None:
        super().__init__(name, path, scratch)
        # Columns with a value like 007. All the files of a table share the set.
        self._only_text = only_text
        self._numeric: set[str] = set()
        self._padded: set[Field] = set()
        self._has_spelled_numbers = False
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
        head = split_rows(self.name, lines, self._separator, report, whole=whole)
        grid = Grid(self.name, head, report)
        rows = [] if whole else list(grid.records())
        is_plain = rows and all(grid.header) and not grid.changed and not report.notes
        last = _last_row(self.path, self._separator) if is_plain else None
        if last is None or grid.may_be_totals(last):
            self.survey()
        else:
            self._learn(grid, rows)
            if self._has_spelled_numbers:
                self.survey()

    def survey(self) -> None:
        lines = read_lines(self.name, as_utf8(self.name, self.path, self.scratch, self.report))
        rows = split_rows(self.name, lines, self._separator, self.report, whole=True)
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
        if self._has_spelled_numbers:
            copy = self._with_plain_numbers(copy, grid.names)
        self.path, self._separator, self.surveyed = copy, ",", True

    def _with_plain_numbers(self, copy: Path, names: list[str]) -> Path:
        with copy.open(encoding="utf-8", newline="") as source:
            chunks = _chunks(itertools.islice(csv.reader(source), 1, None), len(names))
            chosen = choose_spellings(names, chunks, self._separator, self.report)
        if not chosen:
            return copy
        self._numeric.update(chosen)
        spellings = [(at, chosen[name]) for at, name in enumerate(names) if name in chosen]
        respelled = scratch_file(self.scratch)
        with (
            copy.open(encoding="utf-8", newline="") as source,
            respelled.open("w", encoding="utf-8", newline="") as target,
        ):
            writer = csv.writer(target)
            for row in csv.reader(source):
                for at, spelling in spellings:
                    row[at] = spelling.plain(row[at])
                writer.writerow(row)
        copy.unlink()
        return respelled

    def _learn(self, grid: Grid, rows: Iterable[list[str]]) -> None:
        unnamed = {
            name for name, written in zip(grid.names, grid.header, strict=True) if not written
        }
        for number, chunk in enumerate(_chunks(rows, len(grid.names))):
            for name, cells in zip(grid.names, zip(*chunk, strict=True), strict=True):
                joined = "\0" + "\0".join(cells) + "\0"
                self._has_spelled_numbers = self._has_spelled_numbers or has_spelled_number(joined)
                if " \0" in joined or "\0 " in joined:
                    self._padded.add(Field((name,)))
                if len(joined) > _LONG_CELL * len(cells):
                    self._long.add(Field((name,)))
                if _ZERO_LED_CELL.search(joined):
                    self._only_text.add(name)
                if name in unnamed and "".join(cells).strip(PADDING):
                    unnamed.remove(name)
                    self.report.note(f"a column has no name, and was read as {name}")
                if number == 0 and _is_numeric(cells):
                    self._numeric.add(name)
        self._header = grid.header
        self._columns = {Field((name,)): f"c{at}" for at, name in enumerate(grid.names)}
        self.fields = [field for field in self._columns if field.path[0] not in unnamed]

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
        if not self._columns:
            return Query("range(0)")
        columns = list(self._columns.values())
        buffer = 4 * limits.RECORD_BYTES if self.surveyed else _BUFFER_BYTES
        buffer = min(buffer, self.path.stat().st_size + 64)
        query = Query(
            f"""read_csv({file_literal(self.path)}, auto_detect = false, header = true,
            delim = {literal(self._separator)}, quote = '"', escape = '"', compression = 'none',
            hive_partitioning = false, max_line_size = {buffer},
            buffer_size = {buffer}, parallel = {not self.surveyed},
            columns = {{{", ".join(f"{column}: 'VARCHAR'" for column in columns)}}})"""
        )
        names = ", ".join(map(literal, self._header))
        is_header = " AND ".join(f"trim({c}, {SQL_PADDING}) IN ({names})" for c in columns[:2])
        has_name = f"c0 IN ({names}) OR c0 < '!' OR suffix(c0, ' ')"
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
            ELSE regexp_full_match({cell.text}, '{_ZERO_LED}') END"""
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
        # A shortcut hands over every text, and a surveyed file comes 131,072 rows at a time.
        if self.surveyed and field in self._long:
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


def _last_row(path: Path, separator: str) -> list[str] | None:
    """None unless it is one short line: DuckDB silently drops a last row that outgrows a buffer."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        tail = file.read().rstrip(b"\r\n")
    line_end = tail.rfind(b"\n")
    line_end = max(line_end, tail.rfind(b"\r", line_end + 1))
    if line_end < 0 or tail.count(b'"', line_end) % 2:
        return None
    line = tail[line_end + 1 :].decode(errors="replace")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _chunks(rows: Iterable[list[str]], width: int) -> Iterator[list[list[str]]]:
    rest = iter(rows)
    while chunk := list(itertools.islice(rest, 1 + _CELLS_AT_ONCE // (width or 1))):
        yield chunk


def _is_numeric(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in (c.strip(PADDING) for c in cells[:200]) if cell]
    numbers = sum(1 for cell in filled if cell in NOT_FINITE or NUMBER.fullmatch(cell))
    return 2 * numbers > len(filled) or not filled
