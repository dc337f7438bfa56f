"""Tells a file's format by its content, and opens it as a part."""

from pathlib import Path

from scrapeqc.reading.json_document import RecordsPath
from scrapeqc.reading.part import Part
from scrapeqc.reading.text_formats import open_text_part


def open_part(
    name: str, path: Path, scratch: Path, records_at: RecordsPath | None, only_text: set[str]
) -> Part:
    return open_text_part(name, path, scratch, records_at, only_text)
