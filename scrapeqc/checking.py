"""Measures a run, judges it and tests its rules, all from one scan."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from scrapeqc.disk import is_disk_full
from scrapeqc.entities.model import EntityMemory, Resolution
from scrapeqc.errors import InputError
from scrapeqc.profiling.measure import measuring, new_profile
from scrapeqc.profiling.model import Profile
from scrapeqc.reading.batches import Interest
from scrapeqc.reading.encoding import read_small_text
from scrapeqc.reading.fields import as_names
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import RunData, Source, Table, open_run
from scrapeqc.rules.evaluating import BrokenError, Tables
from scrapeqc.rules.gathering import Gathered, Needs, Placeholders
from scrapeqc.rules.kinds import COMPARING
from scrapeqc.rules.loading import RulesSource, load_rules
from scrapeqc.rules.model import Rule, Rules
from scrapeqc.rules.results import Tests
from scrapeqc.rules.testing import Bench
from scrapeqc.verdicts.judging import judge
from scrapeqc.verdicts.results import Verdict
from scrapeqc.verdicts.thresholds import Thresholds

Inputs = str | os.PathLike[str] | Iterable[str]
MOST_INPUT_BYTES = 2**28


class Checked(NamedTuple):
    profile: Profile
    verdict: Verdict
    tests: Tests


def check(
    source: Source,
    *,
    rules: RulesSource | None = None,
    thresholds: Thresholds | None = None,
    previous: "Source | None" = None,
    last_clean: "Source | None" = None,
    inputs: Inputs | None = None,
    placeholders: Placeholders | None = None,
    finished_at: datetime | None = None,
    duration: float | None = None,
    emits: int | None = None,
    records_at: str | None = None,
    identity: Sequence[str] | None = None,
    previous_records_at: str | None = None,
    memory: EntityMemory | None = None,
    resolution: Resolution | None = None,
) -> Checked:
    """All that the portal does for a run. `validate` explains the options for rules."""
    tester = _Tester(rules, identity, placeholders, inputs, memory, resolution)
    profile = new_profile(finished_at, duration, emits)
    sampled_by = identity or tester.identity or (thresholds.identity if thresholds else ())
    with (
        open_run(source, records_at) as run,
        measuring(profile, run, sampled_by, tester.gatherer, tester.interest) as tables,
    ):
        tests = tester.test(run, tables, [previous, last_clean], previous_records_at or records_at)
    if thresholds and any(map(thresholds.memory.hashed_otherwise, profile.tables)):
        profile.notes.append(
            "no record was compared with its last good version, since DuckDB's hash has changed:"
            " train again, with a good run from after the upgrade"
        )
    return Checked(profile, judge(profile, thresholds), tests)


def validate(
    source: Source,
    rules: RulesSource,
    *,
    previous: "Source | None" = None,
    last_clean: "Source | None" = None,
    inputs: Inputs | None = None,
    placeholders: Placeholders | None = None,
    records_at: str | None = None,
    identity: Sequence[str] | None = None,
    previous_records_at: str | None = None,
    memory: EntityMemory | None = None,
    resolution: Resolution | None = None,
) -> Tests:
    """One test for each rule, in their order.

    `previous` is the last delivery; rules that compare pass against it or `last_clean`. `inputs`
    lists the run's input URLs, or is a file with one on each line. `placeholders` gives values that
    count as empty, by field. `identity` stands in where the rules name none. A `duplicates` rule
    heeds `memory`, and takes `resolution` where the run has been resolved already.
    """
    tester = _Tester(rules, identity, placeholders, inputs, memory, resolution)
    with open_run(source, records_at) as run:
        tables = tester.gather(run, tester.rules.rules)
        return tester.test(run, tables, [previous, last_clean], previous_records_at or records_at)


class _Tester:
    def __init__(
        self,
        rules: RulesSource | None,
        identity: Sequence[str] | None,
        placeholders: Placeholders | None,
        inputs: Inputs | None,
        memory: EntityMemory | None,
        resolution: Resolution | None,
    ) -> None:
        self._memory, self._resolution = memory, resolution
        self.rules = Rules() if rules is None else load_rules(rules)
        self.identity = self.rules.identity or as_names(identity)
        self._placeholders = placeholders or {}
        self._all_needs = cache(partial(self._needs, rules=self.rules.rules))
        if isinstance(inputs, str | os.PathLike):
            inputs = read_small_text(Path(inputs), MOST_INPUT_BYTES).splitlines()
        self._inputs = (
            None if inputs is None else [url for line in inputs if (url := str(line).strip())]
        )

    def _needs(self, table: str | None, rules: Sequence[Rule]) -> Needs:
        return Needs(table, rules, self.identity, self._placeholders if rules else {})

    def gatherer(self, table: Table) -> Gathered:
        return Gathered(table, self._all_needs(table.name))

    def interest(self, table: Table) -> Interest:
        return Interest(self._all_needs(table.name).probes)

    def gather(self, run: RunData, rules: Sequence[Rule]) -> Tables:
        """Scans only the fields that the rules name."""
        tables = {}
        for table in run.tables:
            needs = self._needs(table.name, rules)
            written = [*(name for rule in rules for name in rule.named_fields), *self.identity]
            for part in table.parts:
                present = {field.name for field in part.fields}
                if not part.surveyed and not all(needs.resolve(name, present) for name in written):
                    part.survey()
            interest = Interest(needs.probes, None if needs.counts_fields else needs.named)
            tables[table.name] = scan(table, partial(Gathered, table, needs), interest)
        return tables

    def test(
        self,
        run: RunData,
        tables: Tables,
        earlier: Sequence["Source | None"],
        records_at: str | None,
    ) -> Tests:
        comparing = [rule for rule in self.rules.rules if rule.rule in COMPARING]
        baselines = []
        for source in earlier if comparing else ():
            if source is not None:
                with open_run(source, records_at) as before:
                    baselines.append(self.gather(before, comparing))
        bench = Bench(tables, self.identity, self._inputs, baselines, partial(self._resolve, run))
        return Tests(map(bench.test, self.rules.rules))

    def _resolve(self, run: RunData, name: str | None, fields: list[str]) -> list[int]:
        from scrapeqc.entities.resolving import find_entities

        known = self._resolution
        if known and known.table == name and fields in ([], known.fields):
            return known.entities
        table = next(table for table in run.tables if table.name == name)
        try:
            return find_entities(table, fields, self.identity, self._memory)
        except InputError as error:
            if is_disk_full(error):
                raise
            raise BrokenError(str(error)) from error
