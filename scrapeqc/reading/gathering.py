"""Joins many small files into few parts, since each part costs a query."""

import itertools
import re
import shutil
from collections.abc import Iterator

from scrapeqc.errors import InputError
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.exports import ExportPart
from scrapeqc.reading.formats import Opener
from scrapeqc.reading.json_document import write_document
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.part import Part
from scrapeqc.reading.report import PLACES_KEPT, Lines, Report
from scrapeqc.reading.unpacking import File
from scrapeqc.wording import counted

# Up to this many keep a query each, so that a finding can name one file or fork.
_FEW_FILES = 32
_SMALL_BYTES = 128 * 1024
_CRAWLEE = re.compile(r"(^|/)0[0-9]{8}\.json$")
_JSON = re.compile(r"\.(json|jsonl|ndjson|jl|jsonlines)(\.\w+)?$", re.IGNORECASE)


def open_files(files: list[File], opener: Opener) -> Iterator[tuple[str | None, Part]]:
    """The parts, in the order of the files."""
    many = len(files) > _FEW_FILES

    def gathered_as(file: File) -> str | None:
        if _is_one_record(file, opener):
            return "json"
        if many and file.kind == "text" and file.size < _SMALL_BYTES:
            return "json" if _JSON.search(file.name) else "csv"
        return None

    for form, group in itertools.groupby(files, gathered_as):
        if form == "json":
            yield None, _gather_json(list(group), opener)
        else:
            parts = (part for file in group for part in opener.open(file))
            yield from _join_csv(part for _, part in parts) if form else parts


def _is_one_record(file: File, opener: Opener) -> bool:
    return file.kind == "text" and not opener.records_at and bool(_CRAWLEE.search(file.name))


def _gather_json(files: list[File], opener: Opener) -> Part:
    part = ExportPart(_name(files[0].name, len(files)), files[0].path, opener.scratch, Report())

    def write_all(writer: RecordWriter) -> None:
        for file in files:
            writer.name, writer.report = file.name, Report()
            if _is_one_record(file, opener):
                _write_record(file, writer)
            else:
                own = opener.open_text(file)
                if not own.surveyed:
                    own.survey()
                writer.write_file(own.path)
                shutil.rmtree(own.path.parent)
                writer.report = own.report
            _add_report(part.report, file.name, writer.report)

    part.rewrite(write_all)
    return part


def _write_record(file: File, writer: RecordWriter) -> None:
    """A file of Crawlee's is one record, so a torn one is damage, as a torn line is."""
    try:
        write_document(file.path, writer, ())
    except InputError as error:
        if "the limit of" in str(error):
            raise
        writer.damaged("not valid JSON", 1)


def _join_csv(parts: Iterator[Part]) -> Iterator[tuple[None, Part]]:
    """Surveyed copies with the same columns differ only in their rows."""

    def layout(part: Part) -> object:
        if not (isinstance(part, CsvPart) and part.surveyed):
            return part
        with part.path.open("rb") as copy:
            return part.fields, copy.readline()

    for _, group in itertools.groupby(parts, layout):
        alike = iter(group)
        first, count, report = next(alike), 1, Report()
        _add_report(report, first.name, first.report)
        for part in alike:
            with first.path.open("ab") as target, part.path.open("rb") as source:
                source.readline()
                shutil.copyfileobj(source, target)
            _add_report(report, part.name, part.report)
            count += 1
        if count > 1:
            first.name, first.report = _name(first.name, count), report
        yield None, first


def _name(first: str, files: int) -> str:
    return first if files == 1 else f"{first} and {counted(files - 1, 'more file')}"


def _add_report(whole: Report, name: str, own: Report) -> None:
    for note in own.notes:
        whole.note(f"{name}: {note}" if "(line" in note else note)
    for why, lines in own.damage.items():
        place = name if len(whole.damage) < PLACES_KEPT else "further files"
        total = whole.damage.setdefault(f"{why}, in {place}", Lines())
        total.count += lines.count
        total.first = (total.first + lines.first)[:PLACES_KEPT]
