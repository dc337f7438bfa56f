"""Excel workbooks. Each filled sheet is copied to CSV."""

import warnings
from pathlib import Path

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.report import Report
from scrapeqc.reading.unpacking import File
from scrapeqc.reading.workbook_cells import Workbook
from scrapeqc.reading.workbook_csv import as_csv
from scrapeqc.wording import listed, printable


def open_sheets(
    file: File, scratch: Path, budget: limits.Budget, only_text: set[str]
) -> list[tuple[str | None, Part]]:
    with file.path.open("rb") as source, warnings.catch_warnings():
        # They are about styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            book = Workbook(source, scratch)
            copies = {t: as_csv(file.name, book.cells(t), scratch, budget) for t in book.titles}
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
            sheets.append((None, part := CsvPart(file.name, copy, scratch, Report(), only_text)))
        else:
            name = printable(title)
            part = CsvPart(f"{file.name}/{name}", copy, scratch, Report(), set())
            sheets.append((name, part))
        part.read_head()
    if unsaved := [printable(title) for title in book.titles if title in book.unsaved]:
        sheets[0][1].report.note(
            f"formulas with no saved result, in {listed(unsaved)}, were read as empty; "
            "open the workbook in a spreadsheet program and save it"
        )
    return sheets
