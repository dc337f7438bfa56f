"""The records that were added, removed and changed since an earlier run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from scrapeqc.browsing import flatten
from scrapeqc.profiling.distinct import Keys
from scrapeqc.profiling.identity import guess_identities
from scrapeqc.reading.batches import Batch
from scrapeqc.reading.fields import Field, as_names, quoted_key, table_prefix
from scrapeqc.reading.head import head_texts
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.query import Query
from scrapeqc.reading.records import read_records
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import Source, Table, open_run
from scrapeqc.stored import Stored

Rows = NDArray[np.intp]

_UNIQUE = 0.9
_TIME_OF_SCRAPE = re.compile(
    r"(?i)_?(scraped?|crawl(ed)?|fetch(ed)?|extracted|retrieved)[ _-]?(at|on|date|time|timestamp)"
)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class ChangedRecord(msgspec.Struct):
    before: dict[str, str]
    after: dict[str, str]
    fields: list[str]


class TableChanges(msgspec.Struct):
    name: str | None
    # Empty where records were matched by equal content, so that none counts as changed.
    identity: list[str]
    # Fields that say when a record was scraped, which would make every record a changed one.
    ignored: list[str]
    added: int
    removed: int
    changed: int
    same: int
    # The number of changed records for each field, the largest first.
    by_field: dict[str, int]
    added_records: list[dict[str, str]]
    removed_records: list[dict[str, str]]
    changed_records: list[ChangedRecord]


class Changes(Stored, kw_only=True):
    version: Literal[1] = 1
    tables: list[TableChanges]


def changes(
    source: Source,
    previous: Source,
    *,
    identity: Sequence[str] = (),
    records_at: str | None = None,
    previous_records_at: str | None = None,
    most: int = 100,
) -> Changes:
    """Counts cover every record. Each list holds its first `most` records."""
    names = as_names(identity)
    with (
        open_run(source, records_at) as run,
        open_run(previous, previous_records_at) as earlier,
    ):
        new, old = ({table.name: table for table in own.tables} for own in (run, earlier))
        tables = []
        for name in new | old:
            after = _scan(new.get(name, Table(name, [])), run.scratch)
            before = _scan(old.get(name, Table(name, [])), run.scratch)
            tables.append(_compare(after, before, names, most))
        return Changes(tables=tables)


class _TableKeys:
    """The key of every value outside a list, kept on disk and read back one field at a time."""

    def __init__(self, table: Table, scratch: Path) -> None:
        self.table = table
        self.rows = 0
        self._path = scratch_file(scratch)
        self._pieces: dict[Field, list[tuple[int, int, int]]] = defaultdict(list)

    @property
    def fields(self) -> list[Field]:
        return list(self._pieces)

    def sampled(self, part: Part, query: Query) -> str:
        return "false"

    def add(self, batch: Batch) -> None:
        self.rows = max(self.rows, int(batch.rows[-1]) + 1)
        with self._path.open("ab") as file:
            for field, column in batch.columns.items():
                if not field.list_path:
                    self._pieces[field].append((int(batch.rows[0]), len(column.key), file.tell()))
                    file.write(column.key.data)

    def of(self, field: Field) -> Keys:
        keys = np.zeros(self.rows, np.uint64)
        for row, count, offset in self._pieces.get(field, ()):
            keys[row : row + count] = np.fromfile(self._path, np.uint64, count, offset=offset)
        return keys

    def joint(self, fields: Sequence[Field]) -> Keys:
        """0 where all the fields are empty."""
        keys = np.zeros(self.rows, np.uint64)
        for field in fields:
            keys += self.of(field) * np.uint64(field.salt)
        return keys

    def content(self, fields: Sequence[Field]) -> Keys:
        return self.joint([field for field in fields if len(field.path) == 1])

    def shown(self, rows: Rows) -> dict[int, dict[str, str]]:
        return {row: flatten(record) for row, record in read_records(self.table, rows.tolist())}


def _scan(table: Table, scratch: Path) -> _TableKeys:
    return scan(table, lambda: _TableKeys(table, scratch))


def _compare(after: _TableKeys, before: _TableKeys, names: list[str], most: int) -> TableChanges:
    identity = _identity(after, before, names)
    fields = list(dict.fromkeys(after.fields + before.fields))
    ignored = [f for f in fields if _TIME_OF_SCRAPE.fullmatch(f.name) and f not in identity]
    fields = [field for field in fields if field not in ignored]
    # Equal records pair off first, so that a repeated identity invents no change.
    same, were_same = _pairs(after.content(fields), before.content(fields))
    added = np.delete(np.arange(after.rows), same)
    removed = np.delete(np.arange(before.rows), were_same)
    new_keys, old_keys = after.joint(identity)[added], before.joint(identity)[removed]
    new_at, old_at = _pairs(new_keys, old_keys)
    known = new_keys[new_at] != 0
    new_at, old_at = new_at[known], old_at[known]
    changed, were = added[new_at], removed[old_at]
    added, removed = np.delete(added, new_at), np.delete(removed, old_at)
    by_field, fields_of_shown = _changed_fields(after, before, fields, changed, were, most)
    new = after.shown(np.concatenate([added[:most], changed[:most]]))
    old = before.shown(np.concatenate([removed[:most], were[:most]]))
    name = after.table.name
    return TableChanges(
        name=None if name is None else quoted_key(name),
        identity=[field.name for field in identity],
        ignored=[field.name for field in ignored],
        added=len(added),
        removed=len(removed),
        changed=len(changed),
        same=len(same),
        by_field=by_field,
        added_records=[new[row] for row in added[:most]],
        removed_records=[old[row] for row in removed[:most]],
        changed_records=[
            ChangedRecord(old[was], new[row], differing)
            for was, row, differing in zip(were, changed, fields_of_shown, strict=False)
        ],
    )


def _changed_fields(
    after: _TableKeys, before: _TableKeys, fields: list[Field], changed: Rows, were: Rows, most: int
) -> tuple[dict[str, int], list[list[str]]]:
    """An object counts only where no field inside it accounts for the change."""
    counts: dict[str, int] = {}
    shown: list[list[str]] = [[] for _ in changed[:most]]
    explained: dict[tuple[str | None, ...], NDArray[np.bool_]] = {}
    for field in sorted(fields, key=lambda field: -len(field.path)):
        differs = after.of(field)[changed] != before.of(field)[were]
        explained[field.path[:-1]] = differs | explained.get(field.path[:-1], False)
        if field.path in explained:
            differs &= ~explained.pop(field.path)
        if count := int(np.count_nonzero(differs)):
            counts[field.name] = count
        for at in np.flatnonzero(differs[:most]):
            shown[at].append(field.name)
    return dict(sorted(counts.items(), key=lambda item: -item[1])), shown


def _identity(after: _TableKeys, before: _TableKeys, names: list[str]) -> list[Field]:
    """The given fields if the table has them, or else a guess that holds in both runs."""
    prefix = table_prefix(after.table.name)
    named = {start + field.name: field for field in after.fields for start in ("", prefix)}
    if names and all(name in named for name in names):
        return [named[name] for name in names]
    if not (after.fields and before.fields):
        return []
    largest = max(after.table.parts, key=lambda part: part.path.stat().st_size)
    for guess in guess_identities(head_texts(largest)):
        if _tells_apart(after, guess) and _tells_apart(before, guess):
            return guess
    return []


def _tells_apart(table: _TableKeys, fields: list[Field]) -> bool:
    return bool(np.count_nonzero(np.unique(table.joint(fields))) >= _UNIQUE * table.rows)


def _pairs(new: Keys, old: Keys) -> tuple[Rows, Rows]:
    """The positions of equal keys, each used once, in the order of `new`."""
    _, new_at, old_at = np.intersect1d(
        _numbered(new), _numbered(old), assume_unique=True, return_indices=True
    )
    order = np.argsort(new_at)
    return new_at[order], old_at[order]


def _numbered(keys: Keys) -> Keys:
    """Makes the second of equal keys differ from the first, and so on."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    repeats = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    numbered = np.empty_like(keys)
    numbered[order] = ordered + repeats.astype(np.uint64) * _ODD
    return numbered
