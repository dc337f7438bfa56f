"""What a run's rules are tested with, and a preview of rules on the latest run."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django_scopes import scope

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.approvals.access import baselines_of
from apps.approvals.evidence import Shown
from apps.approvals.models import RuleVersion, Snapshot
from apps.approvals.rules import current_version, lost_baseline, read_rules
from apps.approvals.setting_changes import settings_under
from apps.entities.memory import memory_of, placeholders_of
from apps.pipeline.on_request import run_for_request
from apps.robots.models import Robot
from apps.runs.inputs import inputs_of
from apps.runs.models import JUDGED, Run
from apps.runs.source import RunSource, require_files, source_of
from scrapeqc.entities.model import EntityMemory

PREVIEW_RECORDS = 10
DUPLICATES = "duplicates"


class Terms(NamedTuple):
    """If these change while a run is being tested, it is tested again."""

    rules_version: int
    previous_id: int | None
    robot_settings: dict[str, Any]
    placeholders: dict[str, list[str]]


@dataclass(frozen=True)
class Setting:
    """Read from the database beforehand, for the engine's child process."""

    robot: Robot
    version: RuleVersion
    terms: Terms
    memory: EntityMemory
    previous: RunSource | None
    last_clean: RunSource | None
    inputs: list[str] | None

    @property
    def duplicates_rule(self) -> scrapeqc.Rule | None:
        return duplicates_rule(self.version.rules)

    @property
    def identity(self) -> list[str] | None:
        return list(self.version.rules.identity) or self.robot.identity or None

    def resolve_options(self, rule: scrapeqc.Rule | None) -> dict[str, Any]:
        return {
            "fields": (rule and list(rule.named_fields)) or self.robot.entity_fields or None,
            "table": rule.table if rule else None,
            "entity": self.robot.entity_column or None,
            "normalize_by": self.robot.normalize_by or None,
            "sigmas": self.robot.sigmas,
            "memory": self.memory,
            "identity": self.identity,
        }

    def options(self, scratch: Path) -> dict[str, Any]:
        return {
            "previous": self.previous.lay_out(scratch) if self.previous else None,
            "previous_records_at": self.previous.records_at if self.previous else None,
            "last_clean": self.last_clean.lay_out(scratch) if self.last_clean else None,
            "inputs": self.inputs,
            "identity": self.identity,
            "placeholders": self.terms.placeholders,
            "memory": self.memory,
        }


class Preview(NamedTuple):
    """`failing` has the first few failing records of each test."""

    run: Run
    tests: list[scrapeqc.Test]
    failing: list[list[Shown]]


def duplicates_rule(rules: scrapeqc.Rules) -> scrapeqc.Rule | None:
    """The one that a run is resolved for. A rule that names no fields comes first."""
    found = (rule for rule in rules.rules if rule.rule == DUPLICATES)
    return min(found, key=lambda rule: bool(rule.named_fields), default=None)


def setting_for(run: Run) -> Setting:
    last, clean = baselines_of(run)
    previous, last_clean = (
        delivered_source(one) if one and not one.run.files_removed_at else None
        for one in (last, clean)
    )
    robot, version = run.robot, current_version(run.robot)
    settings_now = settings_under(version.document, run)
    terms = Terms(version.number, last.pk if last else None, settings_now, placeholders_of(robot))
    return Setting(robot, version, terms, memory_of(robot), previous, last_clean, inputs_of(run))


def delivered_source(snapshot: Snapshot) -> RunSource:
    """Read as it was for the snapshot, however the run has been checked since."""
    with scope(organization=snapshot.organization):
        return replace(source_of(snapshot.run), records_at=snapshot.records_at or None)


def show(source: Any, table: str | None, rows: Any, records_at: str | None) -> list[Shown]:
    """For the child process."""
    wanted = [int(row) for row in rows]
    if not wanted:
        return []
    found = scrapeqc.records(source, table=table or None, rows=wanted, records_at=records_at)
    return [Shown(row, scrapeqc.flatten(record)) for row, record in found]


def preview_rules(*, actor: Actor, robot: Robot, rules: Any) -> Preview:
    """Test the latest run by a rules file as JSON, or a list of rules. Nothing is saved."""
    actor.require(Permission.MANAGE_RULES, robot.organization)
    loaded = read_rules(rules)
    with scope(organization=robot.organization):
        run = robot.runs.filter(status__in=JUDGED).first()
        if run is None:
            raise WrongState("There is no run to try this on yet.")
        source, setting = source_of(run), setting_for(run)
        if lost := lost_baseline(run, loaded):
            require_files(lost)

    def work(scratch: Path) -> tuple[list[scrapeqc.Test], list[list[Shown]]]:
        paths, at = source.lay_out(scratch), source.records_at
        options = setting.options(scratch)
        if (rule := duplicates_rule(loaded)) and not rule.named_fields:
            how = setting.resolve_options(rule)
            options["resolution"] = scrapeqc.resolve(paths, records_at=at, **how)
        tests = list(scrapeqc.validate(paths, loaded, records_at=at, **options))
        return tests, [show(paths, t.table, t.failing_rows()[:PREVIEW_RECORDS], at) for t in tests]

    return Preview(run, *run_for_request(work, seconds=settings.SCRAPEQC_PREVIEW_SECONDS))
