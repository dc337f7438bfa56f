"""Excel workbooks. Each filled sheet is copied to CSV."""

import warnings
from array import array
from collections.abc import Iterable
from pathlib import Path

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.unpacking import File
from scrapeqc.reading.workbook_cells import Workbook
from scrapeqc.wording import listed, printable

_MOST_ROWS = 2**20


def open_sheets(
    file: File, scratch: Path, budget: limits.Budget, only_text: set[str]
) -> list[tuple[str | None, Part]]:
    with file.path.open("rb") as source, warnings.catch_warnings():
        # They are about styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            book = Workbook(source)
            copies = {t: _as_csv(file.name, book.rows(t), scratch, budget) for t in book.titles}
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
    if unsaved := [printable(title) for title in book.titles if title in book.unsaved]:
        sheets[0][1].report.note(
            f"formulas with no saved result, in {listed(unsaved)}, were read as empty; "
            "open the workbook in a spreadsheet program and save it"
        )
    return sheets


def _as_csv(
    name: str, rows: Iterable[tuple[int, list[str]]], scratch: Path, budget: limits.Budget
) -> Path | None:
    """Rows are padded to one width, since a sheet leaves out the empty cells that end a row."""
    ragged, copy = scratch_file(scratch), scratch_file(scratch)
    # Of each row up to the last filled one: its bytes in `ragged`, and its cells.
    sizes, widths = array("Q"), array("I")
    with ragged.open("w+b") as between:
        for number, cells in rows:
            if number > _MOST_ROWS or len(sizes) == _MOST_ROWS:
                raise InputError(f"{name} has more rows than Excel's limit of {_MOST_ROWS:,}")
            while cells and not cells[-1].strip():
                cells.pop()
            if len(cells) > limits.FIELDS:
                raise limits.too_many_fields(name)
            if not cells:
                continue
            if sum(map(len, cells)) > limits.RECORD_BYTES:
                raise limits.record_too_large(name)
            skipped = [0] * (number - 1 - len(sizes))
            sizes.extend([*skipped, between.write(_between_quotes(cells))])
            widths.extend([*skipped, len(cells)])
            budget.add_converted(name, sizes[-1])
        widest = max(widths, default=0)
        budget.add_unpacked(name, widest * len(sizes))
        between.seek(0)
        with copy.open("wb") as target:
            for size, width in zip(sizes, widths, strict=True):
                # A second column, even an empty one, leaves no doubt about the separator.
                padding = b',""' * (max(widest, 2) - max(width, 1))
                target.write(b'"%b"%b\r\n' % (between.read(size), padding))
    ragged.unlink()
    return copy if sizes else None


def _between_quotes(cells: list[str]) -> bytes:
    """A CSV line without its outer quotes. XML cannot hold the NUL that stands in for commas."""
    return "\0".join(cells).replace('"', '""').replace("\0", '","').encode()
