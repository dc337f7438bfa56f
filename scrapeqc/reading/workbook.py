"""Excel workbooks. Each filled sheet is copied to CSV."""

import csv
import re
import warnings
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.unpacking import File
from scrapeqc.wording import listed, printable

_ZERO_PADDED = re.compile("00+")
_MOST_ROWS = 2**20
# A formula whose saved result is empty text has the type "str".
_UNSAVED = re.compile(
    rb'<c\b(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_BLOCK, _OVERLAP = 2**20, 2**16


def open_sheets(
    file: File, scratch: Path, budget: limits.Budget, only_text: set[str]
) -> list[tuple[str | None, Part]]:
    with file.path.open("rb") as source, warnings.catch_warnings():
        # They are about styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
            copies = {s.title: _as_csv(file.name, s, scratch, budget) for s in book.worksheets}
            unsaved = [printable(s.title) for s in book.worksheets if _has_unsaved_formula(s)]
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error class of its own for a broken file.
            raise InputError(
                f"{file.name} is a corrupt xlsx workbook: {printable(str(error))}"
            ) from error
    filled = {title: copy for title, copy in copies.items() if copy}
    if not filled:
        (empty := scratch_file(scratch)).touch()
        filled = {"": empty}
    sheets: list[tuple[str | None, Part]] = []
    for title, copy in filled.items():
        if len(filled) == 1:
            sheets.append((None, part := CsvPart(file.name, copy, scratch, only_text)))
        else:
            name = printable(title)
            sheets.append((name, part := CsvPart(f"{file.name}/{name}", copy, scratch, set())))
        part.read_head()
    if unsaved:
        sheets[0][1].report.note(
            f"formulas with no saved result, in {listed(unsaved)}, were read as empty; "
            "open the workbook in a spreadsheet program and save it"
        )
    return sheets


def _has_unsaved_formula(sheet: Any) -> bool:
    """openpyxl gives a cell's formula or its result, never both."""
    text = b""
    with sheet._get_source() as source:
        while block := source.read(_BLOCK):
            text = text[-_OVERLAP:] + block
            if b"</f>" in text and _UNSAVED.search(text):
                return True
    return False


def _as_csv(name: str, sheet: Any, scratch: Path, budget: limits.Budget) -> Path | None:
    """Rows are padded to one width, since a sheet leaves out the empty cells that end a row."""
    ragged, copy, width, rows = scratch_file(scratch), scratch_file(scratch), 0, 0
    # Some writers state a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    with ragged.open("w+", encoding="utf-8", errors="replace", newline="") as between:
        writer = csv.writer(between)
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _MOST_ROWS:
                raise InputError(f"{name} has more rows than Excel's limit of {_MOST_ROWS:,}")
            cells = [_text(cell) for cell in row]
            while cells and not cells[-1].strip():
                cells.pop()
            if len(cells) > limits.FIELDS:
                raise limits.too_many_fields(name)
            width, rows = max(width, len(cells)), number if cells else rows
            budget.add_converted(name, writer.writerow(cells))
        budget.add_unpacked(name, width * rows)
        between.seek(0)
        with copy.open("w", encoding="utf-8", newline="") as target:
            writer = csv.writer(target, quoting=csv.QUOTE_ALL)
            # A second column, even an empty one, leaves no doubt about the separator.
            for _, cells in zip(range(rows), csv.reader(between), strict=False):
                writer.writerow(cells + [""] * (max(width, 2) - len(cells)))
    return copy if rows else None


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        shows_time = "h" in cell.number_format.lower()
        return (value if shows_time else value.date()).isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value)
