"""What scraping services put among their records: Bright Data's errors, Web Robots' wrapper."""

import json
from collections.abc import Callable, Mapping, Set
from pathlib import Path
from typing import Any

from scrapeqc.reading.json_part import JsonPart
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.lines import is_torn
from scrapeqc.reading.query import Query
from scrapeqc.reading.report import Lines, Report
from scrapeqc.wording import counted

_WRAPPED_AT = "data"
ERROR_CODES = ("error_code", "warning_code")
_WRAPPER = {"robot_id", "run_id", _WRAPPED_AT}
_ERROR_KEYS = {*ERROR_CODES, "error", "warning", "input", "discovery_input", "timestamp", "url"}


class Rows(Lines):
    """Positions among a file's rows, counted from 1."""

    def __str__(self) -> str:
        return super().__str__().replace("line", "row")


def is_error_row(row: Mapping[str, Any]) -> bool:
    """It names an input and why that failed, and holds no data."""
    return (
        "input" in row
        and any(row.get(code) for code in ERROR_CODES)
        and all(key in _ERROR_KEYS or value in (None, "", [], {}) for key, value in row.items())
    )


def report_error_rows(report: Report, errors: Rows, records: int) -> None:
    """Some dead pages are part of any crawl, and the thresholds on `rows` judge the loss."""
    if errors.count > records:
        report.damage["most rows are Bright Data error rows"] = errors
    elif errors.count:
        report.note(f"left out {counted(errors.count, 'Bright Data error row')} ({errors})")


class ExportPart(JsonPart):
    """JSON records, without error rows and wrappers."""

    def rewrite(self, write_records: Callable[[RecordWriter], None]) -> None:
        def write_sifted(writer: RecordWriter) -> None:
            sifter = _Sifter(writer)
            write_records(sifter)
            writer.records, writer.shape = sifter.records, sifter.shape
            report_error_rows(self.report, sifter.errors, sifter.records)

        super().rewrite(write_sifted)

    def query(self) -> Query:
        """A late error row or wrapper calls for a survey, even where new keys would not."""
        query = super().query()
        if not self.surveyed:
            is_error = " OR ".join(f"json_exists(json, '/{key}')" for key in ERROR_CODES)
            is_wrapper = " AND ".join(f"json_exists(json, '/{key}')" for key in sorted(_WRAPPER))
            query.surprises.append(
                query.define(f"""CASE WHEN contains(json, '_code"') AND ({is_error}) THEN true
                    WHEN contains(json, 'robot_id"') THEN {is_wrapper} END""")
            )
        return query


def open_lines(name: str, path: Path, scratch: Path, report: Report, unit: str) -> JsonPart:
    """`unit` is "record" where the lines are a copy of another format."""
    part = JsonPart(name, path, scratch, report, unit)
    part.read_head()
    return sifted(part)


def sifted(part: JsonPart) -> JsonPart:
    if part.surveyed and not _needs_sifting(part):
        return part
    export = ExportPart(part.name, part.path, part.scratch, part.report, part.unit)
    if part.surveyed:
        export.read_head()
    else:
        export.take_head(part)
    if not export.surveyed and _needs_sifting(export):
        export.survey()
    return export


def _needs_sifting(part: JsonPart) -> bool:
    return _has_export_keys({field.path[0] for field in part.fields})


def _has_export_keys(keys: Set[str | None]) -> bool:
    return keys >= _WRAPPER or not keys.isdisjoint(ERROR_CODES)


class _Sifter(RecordWriter):
    def __init__(self, writer: RecordWriter) -> None:
        super().__init__(writer.name, writer.target, writer.report, writer.unit)
        self.errors = Rows()

    @property
    def takes_bulk(self) -> bool:
        """In bulk, a record has only keys that earlier ones had."""
        return super().takes_bulk and not _has_export_keys(self.shape.keys.keys())

    def write(self, record: Any, text: str, line: int, repeated_key: str | None = None) -> None:
        if type(record) is dict:
            if "input" in record and is_error_row(record):
                self.errors.add(self.records + self.errors.count + 1)
                return
            if _WRAPPED_AT in record and _is_wrapper(record):
                self.report.note("each record was taken out of its Web Robots wrapper, data")
                record = record[_WRAPPED_AT]
                text = json.dumps(record, ensure_ascii=not is_torn(text))
        super().write(record, text, line, repeated_key)

    def write_plain(self, records: list[dict[str, Any]], texts: list[str], first_line: int) -> None:
        if any("input" in record or _WRAPPED_AT in record for record in records):
            for line, (record, text) in enumerate(zip(records, texts, strict=True), first_line):
                self.write(record, text, line)
        else:
            super().write_plain(records, texts, first_line)


def _is_wrapper(record: dict[str, Any]) -> bool:
    return record.keys() - {"table_id"} == _WRAPPER and type(record[_WRAPPED_AT]) is dict
