"""Exports a table with an entity id for each record, or with one record for each entity."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scrapeqc.browsing import find_table, flatten
from scrapeqc.disk import replacing
from scrapeqc.entities.model import Resolution
from scrapeqc.errors import InputError
from scrapeqc.exporting.names import Names
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.exporting.writing import WRITERS, require_format
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.records import Numeral, Record, read_records
from scrapeqc.reading.sources import PathLike, Source, Table, open_run
from scrapeqc.wording import counted


def export_entities(
    source: Source,
    resolution: Resolution,
    target: PathLike,
    format: str,
    *,
    one_per_entity: bool = False,
    records_at: str | None = None,
) -> Path:
    """Write the resolved table with `entity_id` in front, or `entity_id (2)` if that is taken.

    The record that stands for an entity is its fullest, or the first of those. None is altered.
    """
    require_format(format)
    with open_run(source, records_at) as run:
        table = find_table(run, resolution.table)
        rows = _fullest_rows(table, resolution) if one_per_entity else None
        written = scratch_file(run.scratch)
        WRITERS[format](_EntitySheet(table, rows, run.scratch, resolution), written)
        with replacing(Path(target)) as draft:
            shutil.copyfile(written, draft)
    return Path(target)


class _EntitySheet(Sheet):
    def __init__(
        self, table: Table, rows: list[int] | None, scratch: Path, resolution: Resolution
    ) -> None:
        super().__init__(table, rows, scratch)
        self._resolution = resolution
        names = Names()
        for key in {str(field.path[0]).casefold() for field in table.fields}:
            names.claim(key)
        self._key = names.claim("entity_id")

    @property
    def header(self) -> list[str]:
        return [self._key, *super().header]

    @property
    def json_files(self) -> list[Path]:
        return []

    def records(self) -> Iterator[Record]:
        for _, entity, record in _resolved(self._table, self._resolution, self._rows):
            yield {self._key: Numeral(entity), **record}

    def lines(self) -> Iterator[list[Any]]:
        entities = self._resolution.entities
        ids = entities if self._rows is None else [entities[row] for row in self._rows]
        # The lines come first, so that they are read to their end and a wrong table is noticed.
        return ([Numeral(id), *line] for line, id in zip(super().lines(), ids, strict=True))


def _resolved(
    table: Table, resolution: Resolution, rows: Sequence[int] | None = None
) -> Iterator[tuple[int, int, Record]]:
    """Each record, after its row and its entity."""
    row, records = -1, resolution.records
    for row, record in read_records(table, rows):
        if row >= records:
            break
        yield row, resolution.entities[row], record
    if rows is None and row + 1 != records:
        raise InputError(f"this is not the table of {counted(records, 'record')} that was resolved")


def _fullest_rows(table: Table, resolution: Resolution) -> list[int]:
    placeholders = {(d.field, d.value) for d in resolution.defaults if d.kind == "placeholder"}
    best: dict[int, tuple[int, int]] = {}
    for row, entity, record in _resolved(table, resolution):
        cells = flatten(record).items()
        filled = sum(bool(cell[1].strip()) and cell not in placeholders for cell in cells)
        if entity not in best or filled > best[entity][0]:
            best[entity] = filled, row
    return sorted(row for _, row in best.values())
