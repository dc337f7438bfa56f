"""Opens a file of any format as parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scrapeqc.reading.exports_csv import open_csv_export
from scrapeqc.reading.json_document import RecordsPath
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.limits import Budget
from scrapeqc.reading.part import Part
from scrapeqc.reading.text_formats import open_text_part
from scrapeqc.reading.unpacking import File


@dataclass
class Opener:
    """Opens the files of one table."""

    scratch: Path
    records_at: RecordsPath | None
    budget: Budget
    only_text: set[str] = field(default_factory=set)

    def open(self, file: File) -> Iterator[tuple[str | None, Part]]:
        """The file's parts, each with its sheet's name if a workbook has several."""
        if file.kind == "xlsx":
            from scrapeqc.reading.workbook import open_sheets

            yield from open_sheets(file, self.scratch, self.budget, self.only_text)
        elif file.kind == "parquet":
            from scrapeqc.reading.parquet import open_parquet

            yield None, open_parquet(file, self.scratch, self.budget)
        else:
            yield None, self.open_text(file)

    def open_text(self, file: File) -> Part:
        part = open_text_part(file.name, file.path, self.scratch, self.records_at, self.only_text)
        if isinstance(part, JsonPart):
            return part
        return open_csv_export(part, file.path, self.only_text) or part
