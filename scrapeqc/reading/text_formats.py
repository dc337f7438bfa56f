"""Tells CSV, JSON Lines and JSON documents apart by their content."""

import itertools
import json
import re
from pathlib import Path

from scrapeqc.errors import InputError
from scrapeqc.reading.csv_part import CsvPart
from scrapeqc.reading.encoding import as_utf8, is_utf8
from scrapeqc.reading.exports import open_lines, sifted
from scrapeqc.reading.json_document import RecordsPath, write_document
from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.json_records import RecordWriter, blank_torn_lines
from scrapeqc.reading.lines import HEAD_BYTES, fits_in_head, open_text, read_lines
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.report import Report
from scrapeqc.wording import printable

_LINES_SUFFIXES = {".jsonl", ".ndjson", ".jl", ".jsonlines"}
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_LINES_COMPARED = 20
_MARKUP = re.compile(r"<(!doctype|html|head|body|\?xml|!--|h1|title|meta)\b", re.IGNORECASE)
_JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*([\[\]{"]|null|-?\d+\s*[,\]]|$)')
_TITLE = re.compile(r"<title[^>]*>([^<]+)", re.IGNORECASE)


def open_text_part(
    name: str, path: Path, scratch: Path, records_at: RecordsPath | None, only_text: set[str]
) -> Part:
    report = Report()
    with path.open("rb") as file:
        if not is_utf8(file.read(HEAD_BYTES)):
            path = as_utf8(name, path, scratch, report)
    with open_text(path) as text:
        head = text.read(HEAD_BYTES).lstrip()
    suffixes = {suffix.lower() for suffix in Path(name).suffixes}
    if _MARKUP.match(head):
        title = _TITLE.search(head)
        about = f' titled "{printable(title[1].strip(), 80)}"' if title else ""
        raise InputError(f"{name} is an HTML or XML page{about}, not records")
    named_json = bool(suffixes & {".json", *_LINES_SUFFIXES})
    if not named_json and not _JSON_START.match(head) and not _has_object_lines(head):
        csv_part = CsvPart(name, path, scratch, report, only_text)
        csv_part.read_head()
        return csv_part
    if not head or (records_at is None and _is_lines(head, bool(suffixes & _LINES_SUFFIXES))):
        return open_lines(name, path, scratch, report, "line")
    source = as_utf8(name, path, scratch, report)
    if _has_object_lines(head):
        source = _without_torn_lines(name, source, scratch, report)
    return _open_document(name, source, scratch, records_at, report)


def _open_document(
    name: str, path: Path, scratch: Path, records_at: RecordsPath | None, report: Report
) -> Part:
    """A small one is surveyed as it is copied. A large one's copy is known by its head."""
    if fits_in_head(path):
        part = JsonPart(name, path, scratch, report)
        part.rewrite(lambda writer: write_document(path, writer, records_at))
        return sifted(part)
    copy = scratch_file(scratch)
    with copy.open("wb") as target:
        write_document(path, RecordWriter(name, target, report), records_at, in_bulk=True)
    return open_lines(name, copy, scratch, report, "record")


def _without_torn_lines(name: str, path: Path, scratch: Path, report: Report) -> Path:
    copy = scratch_file(scratch)
    with copy.open("w", encoding="utf-8", errors="surrogateescape") as target:
        target.writelines(blank_torn_lines(read_lines(name, path), report))
    return copy


def _is_lines(head: str, named_lines: bool) -> bool:
    """Whether each line is a record, rather than a piece of a larger document."""
    if _has_object_lines(head):
        return True
    first, *rest = _first_lines(head) or [""]
    if first.startswith("["):
        return False
    if named_lines:
        return first != "{" or any(map(_is_object, rest))
    return bool(rest) and _is_object(first)


def _has_object_lines(head: str) -> bool:
    """No document has two whole objects in a row without a comma, whatever its first line is."""
    return any(map(all, itertools.pairwise(map(_is_object, _first_lines(head)))))


def _first_lines(head: str) -> list[str]:
    return [line[0].rstrip() for line in itertools.islice(_LINE.finditer(head), _LINES_COMPARED)]


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and bool(json.loads(line) is not None)
    except (ValueError, RecursionError):
        return False
