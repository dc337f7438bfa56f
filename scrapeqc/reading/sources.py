"""Opens whatever a caller names as the data of a run."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scrapeqc.errors import InputError
from scrapeqc.reading.fields import Field
from scrapeqc.reading.formats import open_part
from scrapeqc.reading.json_document import parse_records_at
from scrapeqc.reading.part import Part
from scrapeqc.wording import printable

PathLike = str | os.PathLike[str]
Files = PathLike | Sequence[PathLike]
Source = Files | Mapping[str, Files]


@dataclass
class Table:
    name: str | None
    parts: list[Part]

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
    with tempfile.TemporaryDirectory(prefix="scrapeqc-") as folder:
        scratch, tables = Path(folder), []
        for table, files in named.items():
            only_text: set[str] = set()
            parts = []
            for path in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
                try:
                    name = printable(path.name)
                    parts.append(open_part(name, path, scratch, records_path, only_text))
                except OSError as error:
                    raise InputError(f"cannot read {path}: {error.strerror}") from error
            tables.append(Table(table, parts))
        yield RunData(tables, scratch)
