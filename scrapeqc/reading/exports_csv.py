"""CSV from Apify, with columns like `a/0/b`, and from Bright Data, with its error rows."""

import codecs
import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapeqc.reading import limits
from scrapeqc.reading.csv_numbers import NUMBER, ZERO_LED
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.csv_rows import PADDING, find_separator, split_rows
from scrapeqc.reading.encoding import as_utf8
from scrapeqc.reading.exports import ERROR_CODES, Rows, is_error_row, report_error_rows
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.lines import LineReader, read_head
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.report import Report

_FIRST_ELEMENT = re.compile(r"[^\W\d].*/0(/.+)?")
_NESTED_KEYS = re.compile(r"[a-z_#]\w+(/[a-z_]\w+)+")
_INDEX = re.compile(r"0|[1-9][0-9]{0,5}")
_Steps = tuple[str | int, ...]


def open_csv_export(plain: Part, path: Path, only_text: set[str]) -> Part | None:
    """Reads the file again if its columns show it to be such an export."""
    header = [str(field.path[0]) for field in plain.fields]
    has_errors = "input" in header and not set(header).isdisjoint(ERROR_CODES)
    if not has_errors and not _is_apify(path, header):
        return None
    name, scratch, report = plain.name, plain.scratch, Report()
    path = as_utf8(name, path, scratch, report)
    separator = find_separator(read_head(name, path)[0])
    part: CsvPart | JsonPart
    if has_errors:
        copy = _without_error_rows(name, path, separator, scratch, report)
        part = CsvPart(name, copy, scratch, report, only_text)
        part.read_head()
    else:
        part = JsonPart(name, path, scratch, report)
        report.note("columns like a/0/b were read as nested fields, as Apify writes them")
        part.rewrite(lambda writer: _write_nested(path, separator, writer))
    return part


def _without_error_rows(
    name: str, path: Path, separator: str, scratch: Path, report: Report
) -> Path:
    copy, errors, records = scratch_file(scratch), Rows(), 0
    rows = split_rows(name, LineReader(name, path), separator, report, whole=True)
    header = next(rows)[1]
    with copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as target:
        writer = csv.writer(target, delimiter=separator)
        writer.writerow(header)
        for _, cells in rows:
            if is_error_row(dict(zip(header, cells, strict=False))):
                errors.add(records + errors.count + 1)
            else:
                records += 1
                writer.writerow(cells)
    report_error_rows(report, errors, records)
    return copy


def _is_apify(path: Path, header: list[str]) -> bool:
    """With no list to show for it, only a byte-order mark, quotes and keys as in code will do."""
    if any(map(_FIRST_ELEMENT.fullmatch, header)):
        return True
    nested = [name for name in header if "/" in name]
    as_apify_writes = codecs.BOM_UTF8 + ",".join(f'"{name}"' for name in header).encode(
        errors="replace"
    )
    with path.open("rb") as file:
        is_marked = file.read(len(as_apify_writes)) == as_apify_writes
    return is_marked and bool(nested) and all(map(_NESTED_KEYS.fullmatch, nested))


def _write_nested(path: Path, separator: str, writer: RecordWriter) -> None:
    def rows(report: Report) -> Iterator[list[tuple[_Steps, str]]]:
        lines = LineReader(writer.name, path)
        grid = Grid(
            writer.name, split_rows(writer.name, lines, separator, report, whole=True), report
        )
        columns = [_steps(name) for name in grid.names]
        if any(len(steps) > limits.NESTING for steps in columns):
            raise limits.too_deep(writer.name)
        for row in grid.records():
            yield list(zip(columns, (cell.strip(PADDING) for cell in row), strict=True))

    only_text = {
        _keys(steps) for row in rows(Report()) for steps, cell in row if ZERO_LED.fullmatch(cell)
    }
    for number, row in enumerate(rows(writer.report), 2):
        tree: dict[Any, Any] = dict.fromkeys(steps[0] for steps, _ in row)
        for steps, cell in row:
            if cell:
                _put(tree, steps, cell if only_text and _keys(steps) in only_text else _typed(cell))
        record = _with_lists(tree)
        writer.write(record, json.dumps(record, ensure_ascii=False), number)


def _steps(column: str) -> _Steps:
    first, *rest = column.split("/")
    return first, *(int(step) if _INDEX.fullmatch(step) else step for step in rest)


def _keys(steps: _Steps) -> _Steps:
    return tuple(step for step in steps if isinstance(step, str))


def _typed(cell: str) -> Any:
    if NUMBER.fullmatch(cell) and len(cell) < 300:
        return int(cell) if cell.lstrip("+-").isdigit() else float(cell)
    return {"true": True, "false": False}.get(cell.lower(), cell)


def _put(tree: dict[Any, Any], steps: _Steps, value: Any) -> None:
    """Where `a` and `a/b` are both filled, the later keeps a key of its own."""
    node = tree
    for step in steps[:-1]:
        if node.get(step) is None:
            node[step] = {}
        node = node[step]
        if not isinstance(node, dict):
            break
    if isinstance(node, dict) and node.get(steps[-1]) is None:
        node[steps[-1]] = value
    else:
        tree["/".join(map(str, steps)) + "/" * (len(steps) == 1)] = value


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(isinstance(key, int) for key in node):
        return [_with_lists(node[key]) for key in sorted(node)]
    return {str(key): _with_lists(value) for key, value in node.items()}
