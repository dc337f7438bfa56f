"""Resolves entities, finds default values by entity, and resolves again without them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from scrapeqc.arrays import distinct_in_order
from scrapeqc.entities.clustering import Labels, Links
from scrapeqc.entities.columns import Column, load_columns
from scrapeqc.entities.defaults.finding import find_defaults
from scrapeqc.entities.defaults.sentinels import holds_degrees
from scrapeqc.entities.explaining import Explainer
from scrapeqc.entities.matching import Matcher, Progress, equal_records
from scrapeqc.entities.model import Default, EntityMemory, Resolution
from scrapeqc.entities.remembering import Labeller, Remembered
from scrapeqc.errors import InputError
from scrapeqc.reading.fields import as_names, quoted_key, table_prefix
from scrapeqc.reading.sources import RunData, Source, Table, open_run
from scrapeqc.rules.mistakes import no_such

SIGMAS = 6.0


def resolve(
    source: Source,
    *,
    fields: Sequence[str] | None = None,
    entity: str | None = None,
    normalize_by: str | None = None,
    table: str | None = None,
    records_at: str | None = None,
    sigmas: float = SIGMAS,
    memory: EntityMemory | None = None,
    identity: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Resolution:
    """Find the duplicates and default values of a table: by default, the largest.

    Records are compared on all their fields, or on `fields`, unless `entity` names a field that
    already holds entity ids. Records with the same `identity` are one entity. `normalize_by` counts
    each value only once for each value of that field.
    """
    if not 0 < sigmas < 1000:
        raise InputError(f"sigmas must be above 0, not {sigmas}")
    with open_run(source, records_at) as run:
        resolver = Resolver(_chosen(run, table), identity, memory, progress)
        resolution = resolver.resolve(fields, entity, normalize_by, sigmas)
        damage = sum(lines.count for part in run.parts for lines in part.report.damage.values())
        resolution.notes = [note for part in run.parts for note in part.report.notes]
        resolution.notes += [f"damaged records were left out: {damage:,}"] if damage else []
    return resolution


def find_entities(
    table: Table, fields: Sequence[str], identity: Sequence[str] | None, memory: EntityMemory | None
) -> list[int]:
    """`Resolution.entities` alone, from no more fields than they depend on."""
    parents = {field.path[:-1] for field in table.fields}
    leaves = {f.name for f in table.fields if not f.list_path and f.path not in parents}
    # Remembered records may be known by their whole content.
    is_remembered = memory and (memory.same or memory.different)
    only = fields if fields and leaves.issuperset(fields) and not is_remembered else None
    resolver = Resolver(table, identity, memory, only=only)
    if only and any(map(holds_degrees, resolver.columns)):
        # Whether 0 degrees is a default value depends on the other coordinate.
        resolver = Resolver(table, identity, memory)
    return resolver.entities(fields)


def _chosen(run: RunData, name: str | None) -> Table:
    if name is None:
        return max(run.tables, key=_bytes_of, default=Table(None, []))
    names = [table.name for table in run.tables if table.name]
    if name not in names:
        raise _no_such("table", name, names)
    return next(table for table in run.tables if table.name == name)


def _bytes_of(table: Table) -> int:
    return sum(part.path.stat().st_size for part in table.parts)


def _no_such(what: str, name: str, known: Sequence[str]) -> InputError:
    return InputError(f"there is {no_such(what, name, known)}")


class _Found(NamedTuple):
    matcher: Matcher
    defaults: list[Default]
    # With default values, and without.
    first: Labels
    labels: Labels
    possible: Links


class Resolver:
    def __init__(
        self,
        table: Table,
        identity: Sequence[str] | None,
        memory: EntityMemory | None,
        progress: Progress | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        self._table, self._memory = table, memory or EntityMemory()
        self._progress: Progress = progress or (lambda stage, share: None)
        self._progress("Reading the records", 0)
        self._records, self.columns = load_columns(table, only)
        found = [self._find(name) for name in as_names(identity)]
        self._identity = [column for column in found if column] if all(found) else []
        self._labeller = Labeller(self.columns, self._identity)
        self._remembered = Remembered(self._memory, self._labeller, self._records)

    def _find(self, written: str) -> Column | None:
        names = (written.removeprefix(table_prefix(self._table.name)), quoted_key(written))
        return next((c for name in names for c in self.columns if c.name == name), None)

    def _named(self, written: str) -> list[Column]:
        """An object stands for the fields in it."""
        column = self._find(written)
        found = (
            [column] if column else [c for c in self.columns if c.name.startswith(f"{written}.")]
        )
        if not found:
            raise _no_such("field outside lists", written, [c.name for c in self.columns])
        return found

    def entities(self, fields: Sequence[str]) -> list[int]:
        return _ids(self._found(fields).labels) if self._records else []

    def resolve(
        self,
        fields: Sequence[str] | None,
        entity: str | None,
        normalize_by: str | None,
        sigmas: float,
    ) -> Resolution:
        if not self._records:
            return Resolution(table=self._table.name, entities=[])
        matcher, defaults, first, labels, possible = self._found(
            fields, entity, normalize_by, sigmas
        )
        explainer = Explainer(self.columns, matcher, self._labeller, defaults)
        result = Resolution(table=self._table.name, entities=_ids(labels), defaults=defaults)
        result.fields = as_names(fields)
        result.groups, result.group_count = explainer.sure(labels)
        result.possible, result.possible_count = explainer.possible(
            labels, possible, self._remembered.different
        )
        result.splits = explainer.splits(first, labels)
        if matcher.scorer:
            weights = zip(matcher.fields, matcher.scorer.weights.tolist(), strict=True)
            result.weights = {field.name: round(weight, 2) for field, weight in weights}
        return result

    def _found(
        self,
        fields: Sequence[str] | None,
        entity: str | None = None,
        normalize_by: str | None = None,
        sigmas: float = SIGMAS,
    ) -> _Found:
        compared = [
            c for name in as_names(fields or entity) for c in self._named(name)
        ] or self.columns
        given = self._named(entity) if entity else []
        by = self._named(normalize_by)[0] if normalize_by else None
        matcher = Matcher(given or compared, self._records, self._progress, is_exact=bool(given))

        def settled(labels: Labels) -> Labels:
            return _in_order(
                self._remembered.apply(labels if fields or given else self._by_identity(labels))
            )

        match = matcher.match()
        first = settled(match.labels)
        self._progress("Counting values by entity", 0.75)
        defaults = find_defaults(
            self.columns, first, normalize_by=by, sigmas=sigmas, kinds=self._memory.kinds
        )
        self._progress("Resolving again without default values", 0.85)
        if any(default.field == field.name for default in defaults for field in matcher.fields):
            match = matcher.match(defaults)
        return _Found(matcher, defaults, first, settled(match.labels), match.possible)

    def _by_identity(self, labels: Labels) -> Labels:
        if not self._identity:
            return labels
        firsts, sets = equal_records([column.codes for column in self._identity], self._records)
        links = Links(
            self._records, labels, labels[firsts[sets]], np.ones(self._records, np.float32)
        )
        return links.components()[labels]


def _ids(labels: Labels) -> list[int]:
    ids: list[int] = (labels + 1).tolist()
    return ids


def _in_order(labels: Labels) -> Labels:
    """Numbered by first appearance."""
    return distinct_in_order(labels)[1]
