"""Exports a run, or some of its records."""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from scrapeqc.browsing import find_table
from scrapeqc.disk import replacing
from scrapeqc.errors import InputError
from scrapeqc.exporting.names import Names
from scrapeqc.exporting.parquet import write_parquet
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.exporting.text import write_csv, write_jsonl
from scrapeqc.exporting.xlsx import write_xlsx
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.sources import PathLike, Source, open_run
from scrapeqc.wording import listed, printable

EXPORT_FORMATS = ("jsonl", "csv", "xlsx", "parquet")
WRITERS: dict[str, Callable[[Sheet, Path], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "xlsx": lambda sheet, target: write_xlsx([sheet], target),
    "parquet": write_parquet,
}


def require_format(format: str) -> None:
    if format not in EXPORT_FORMATS:
        formats = listed(EXPORT_FORMATS, most=4, joiner="or")
        raise InputError(f"cannot export as {printable(format)!r}: choose {formats}")


def export(
    source: Source,
    target: PathLike,
    format: str,
    *,
    table: str | None = None,
    rows: Sequence[int] | None = None,
    records_at: str | None = None,
) -> Path:
    """Write the records, and return the file's path.

    Several tables become the sheets of an xlsx file. In the other formats they become a zip,
    whose path is `target` with the suffix `.zip`.
    """
    require_format(format)
    path = Path(target)
    with open_run(source, records_at) as run:
        whole = table is None and rows is None and run.tables
        tables = run.tables if whole else [find_table(run, table)]
        sheets = (Sheet(own, rows, run.scratch) for own in tables)
        written = scratch_file(run.scratch)
        if format == "xlsx":
            write_xlsx(sheets, written)
        elif len(tables) == 1:
            WRITERS[format](next(sheets), written)
        else:
            path = path.with_suffix(".zip")
            _write_zip(sheets, written, format)
        with replacing(path) as draft:
            shutil.copyfile(written, draft)
    return path


def _write_zip(sheets: Iterable[Sheet], target: Path, format: str) -> None:
    names = Names()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for sheet in sheets:
            member = scratch_file(sheet.scratch)
            WRITERS[format](sheet, member)
            name = names.claim(re.sub(r"[^\w -]", "_", sheet.name or "records")[:60])
            archive.write(member, f"{name}.{format}")
            member.unlink()
