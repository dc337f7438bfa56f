"""Opens whatever a caller names as the data of a run."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from scrapeqc.disk import scratch_folder
from scrapeqc.errors import InputError
from scrapeqc.reading.database import Connections
from scrapeqc.reading.fields import Field
from scrapeqc.reading.formats import Opener
from scrapeqc.reading.gathering import open_files
from scrapeqc.reading.json_document import parse_records_at
from scrapeqc.reading.limits import Budget
from scrapeqc.reading.part import Part
from scrapeqc.reading.unpacking import Unpacker
from scrapeqc.wording import counted, listed, printable

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | os.PathLike[str]
Files: TypeAlias = "PathLike | Sequence[PathLike] | DataFrame"
Source: TypeAlias = "Files | Mapping[str, Files] | Mapping[str | None, Files]"


@dataclass
class Table:
    name: str | None
    parts: list[Part]
    # None only for a table without parts.
    connections: Connections | None = None

    @property
    def fields(self) -> list[Field]:
        return list(dict.fromkeys(field for part in self.parts for field in part.fields))


@dataclass
class RunData:
    tables: list[Table]
    scratch: Path

    @property
    def parts(self) -> list[Part]:
        return [part for table in self.tables for part in table.parts]


@contextmanager
def open_run(source: Source, records_at: str | None = None) -> Iterator[RunData]:
    named: dict[str | None, Files] = {**source} if isinstance(source, Mapping) else {None: source}  # type: ignore[dict-item]
    records_path = parse_records_at(records_at) if records_at else None
    with (
        scratch_folder() as scratch,
        closing(Connections(scratch)) as connections,
    ):
        budget = Budget()
        tables: dict[str | None, list[Part]] = {}
        for table, files in named.items():
            parts = _open_table(files, Opener(scratch, records_path, budget))
            if not parts:
                tables.setdefault(table, [])
            for sheet, part in parts:
                name = f"{table}_{sheet}" if table and sheet else sheet or table
                tables.setdefault(name, []).append(part)
        yield RunData([Table(name, own, connections) for name, own in tables.items()], scratch)


def _open_table(source: Files, opener: Opener) -> list[tuple[str | None, Part]]:
    if _is_frame(source):
        from scrapeqc.reading.frames import open_frame

        return [(None, open_frame(source, opener.scratch))]
    unpacker = Unpacker(opener.scratch, opener.budget)
    paths: list[Any] = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not all(isinstance(path, str | os.PathLike) and path for path in paths):
        raise InputError("a source is a path, a list of paths, a DataFrame or a mapping of those")
    try:
        files = [file for path in paths for file in unpacker.files(Path(path))]
        parts = list(open_files(files, opener))
    except OSError as error:
        path = printable(str(error.filename or paths[0]), 1000)
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if paths and not parts:
        raise InputError(f"{printable(Path(paths[0]).name)} holds no file of records")
    if skipped := unpacker.skipped:
        note = f"skipped {counted(len(skipped), 'item')} with no records: {listed(skipped)}"
        parts[0][1].report.note(note)
    return parts


def _is_frame(source: object) -> "TypeGuard[DataFrame]":
    """Whoever holds a DataFrame has imported pandas already."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)
