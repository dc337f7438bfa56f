"""What a run's rules are tested with, and a preview of rules on the latest run."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
from django_scopes import scope

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.approvals.access import deliveries_of
from apps.approvals.evidence import Shown
from apps.approvals.models import Snapshot
from apps.approvals.rules import read_rules, rules_of
from apps.pipeline.on_request import run_for_request
from apps.robots.models import Robot
from apps.runs.inputs import inputs_of
from apps.runs.models import JUDGED, Run
from apps.runs.source import RunSource, source_of

PREVIEW_RECORDS = 10


@dataclass(frozen=True)
class Setting:
    """Read from the database beforehand, for the engine's child process."""

    delivery: Snapshot | None
    previous: RunSource | None
    last_clean: RunSource | None
    inputs: list[str] | None

    def options(self, scratch: Path) -> dict[str, Any]:
        return {
            "previous": self.previous.lay_out(scratch) if self.previous else None,
            "previous_records_at": self.previous.records_at if self.previous else None,
            "last_clean": self.last_clean.lay_out(scratch) if self.last_clean else None,
            "inputs": self.inputs,
        }


class Preview(NamedTuple):
    """`failing` has the first few failing records of each test."""

    run: Run
    tests: list[scrapeqc.Test]
    failing: list[list[Shown]]


def setting_for(run: Run) -> Setting:
    before = Q(finished_at__lt=run.finished_at) | Q(finished_at=run.finished_at, run_id__lt=run.pk)
    deliveries = deliveries_of(run.robot).filter(before)
    last = deliveries.first()
    clean = deliveries.filter(failed_count=0).first() if last and last.failed_count else None
    previous, last_clean = (delivered_source(one) if one else None for one in (last, clean))
    return Setting(last, previous, last_clean, inputs_of(run))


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
    identity = list(rules_of(robot).identity) or robot.identity or None

    def work(scratch: Path) -> tuple[list[scrapeqc.Test], list[list[Shown]]]:
        paths, at = source.lay_out(scratch), source.records_at
        options = setting.options(scratch)
        tests = list(scrapeqc.validate(paths, loaded, records_at=at, identity=identity, **options))
        return tests, [show(paths, t.table, t.failing_rows()[:PREVIEW_RECORDS], at) for t in tests]

    return Preview(run, *run_for_request(work, seconds=settings.SCRAPEQC_PREVIEW_SECONDS))
