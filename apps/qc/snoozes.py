"""Snoozing a finding: its metrics are ignored until a date."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date, timedelta

from django.db.models import QuerySet
from django.utils import timezone

import scrapeqc
from apps.accounts.access import one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import storable
from apps.qc.models import Snooze
from apps.qc.services import require_thresholds
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot
from apps.robots.services import record_edit
from apps.runs.models import Run
from apps.runs.services import lock_run

LONGEST = timedelta(days=366)


def active_snoozes(robot: Robot) -> QuerySet[Snooze]:
    return robot.snoozes.filter(until__gte=timezone.now().date())


def access_snooze(robot: Robot, snooze_id: int) -> Snooze:
    return one_or_404(active_snoozes(robot), pk=snooze_id)


def snoozed_metrics(robot: Robot) -> set[str]:
    return {metric for snooze in active_snoozes(robot) for metric in snooze.metrics}


def ignoring(thresholds: scrapeqc.Thresholds, metrics: Collection[str]) -> scrapeqc.Thresholds:
    edits = dict(thresholds.edits)
    for metric in metrics:
        typed = edits.get(metric, scrapeqc.Edit())
        edits[metric] = scrapeqc.Edit(min=typed.min, max=typed.max, ignore=True)
    return thresholds.with_edits(edits, thresholds.ignored_fields)


def snooze_finding(*, actor: Actor, run: Run, finding: int, until: date) -> Snooze:
    """`finding` is its position among the run's, from 0. Snoozing it again moves the date."""
    with actor.changing(run.organization, Permission.MANAGE_THRESHOLDS):
        robot = lock_run(run)
        require_thresholds(robot)
        today = timezone.now().date()
        if not today <= until <= today + LONGEST:
            raise Invalid("Choose a date from today up to a year ahead.", "until")
        if not 0 <= finding < len(run.findings):
            raise Invalid("This run has no such finding.", "finding")
        chosen = run.findings[finding]
        if not chosen.metrics:
            raise WrongState("This finding comes from no threshold, so it cannot be snoozed.")
        metrics = sorted(map(storable, chosen.metrics))
        robot.snoozes.filter(metrics=metrics).delete()
        snooze = robot.snoozes.create(
            organization=run.organization,
            message=storable(chosen.message),
            metrics=metrics,
            until=until,
            created_by=actor.label,
        )
        record_edit(actor, "finding.snoozed", robot, run=run.pk, metrics=metrics, until=str(until))
    return snooze


def end_snooze(*, actor: Actor, snooze: Snooze) -> None:
    with actor.changing(snooze.organization, Permission.MANAGE_THRESHOLDS):
        robot = lock_robot(snooze.robot)
        ended, _ = robot.snoozes.filter(pk=snooze.pk).delete()
        if ended:
            record_edit(actor, "snooze.ended", robot, metrics=snooze.metrics)
