"""Exports a table with an entity id for each record, or with one record for each entity."""

import itertools
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from scrapeqc.browsing import find_table, flatten
from scrapeqc.disk import replacing
from scrapeqc.entities.model import Resolution
from scrapeqc.errors import InputError
from scrapeqc.exporting.names import Names
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.exporting.writing import WRITERS, require_format
from scrapeqc.reading.fields import Field
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.records import encode, read_records
from scrapeqc.reading.sources import PathLike, Source, Table, open_run
from scrapeqc.wording import counted

RecordT = TypeVar("RecordT")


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
        names = Names()
        for key in {str(field.path[0]).casefold() for field in table.fields}:
            names.claim(key)
        key = names.claim("entity_id")
        self._fields.insert(0, Field((key,)))
        plain = self._stage()
        self.is_staged, self._staged = True, scratch_file(scratch)
        ids = resolution.entities if rows is None else [resolution.entities[row] for row in rows]
        start = b"{" + encode(key)
        with plain.open("rb") as lines, self._staged.open("wb") as file:
            for line, id in _with_entities(lines, ids):
                comma = b"" if line.startswith(b"{}") else b","
                file.write(b"%b:%d%b%b" % (start, id, comma, line[1:]))
        plain.unlink()


def _with_entities(records: Iterable[RecordT], ids: Sequence[int]) -> Iterator[tuple[RecordT, int]]:
    for record, id in itertools.zip_longest(records, ids):
        if record is None or id is None:
            count = counted(len(ids), "record")
            raise InputError(f"this is not the table of {count} that was resolved")
        yield record, id


def _fullest_rows(table: Table, resolution: Resolution) -> list[int]:
    placeholders = {(d.field, d.value) for d in resolution.defaults if d.kind == "placeholder"}
    sizes = Counter(resolution.entities)
    best: dict[int, tuple[int, int]] = {}
    for (row, record), entity in _with_entities(read_records(table), resolution.entities):
        cells = flatten(record).items() if sizes[entity] > 1 else ()
        filled = sum(bool(cell[1].strip()) and cell not in placeholders for cell in cells)
        if entity not in best or filled > best[entity][0]:
            best[entity] = filled, row
    return sorted(row for _, row in best.values())
