"""Checking a run, top to bottom: measure, judge, store, alert, learn."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

import scrapeqc
from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.validation import storable
from apps.approvals.making import call_back, make_snapshot, wants_snapshot
from apps.approvals.rules import current_version
from apps.pipeline.alerting import alert_on_run
from apps.pipeline.attempts import attempt
from apps.pipeline.rule_testing import setting_for
from apps.qc.baseline import baseline_for
from apps.qc.services import request_relearning
from apps.qc.snoozes import ignoring, snoozed_metrics
from apps.robots import jobs
from apps.runs.models import Mode, Run, RunResult, Status
from apps.runs.source import source_of


class Measured(NamedTuple):
    profile: scrapeqc.Profile
    verdict: scrapeqc.Verdict
    snoozed: bool  # it passed only thanks to a snooze
    tests: list[scrapeqc.Test]
    rules_version: int | None  # None if it makes no snapshot
    previous_id: int | None


def check_run(run_id: int) -> None:
    """The task. It does nothing if the run is judged, being checked, or waiting for its turn."""
    attempt(
        Run,
        run_id,
        prepare=_prepare,
        succeed=_store_verdict,
        fail=_store_failure,
        seconds=settings.SCRAPEQC_CHECK_SECONDS,
    )


def _prepare(run: Run) -> Callable[[Path], Measured]:
    run.records_at = run.robot.records_at  # saved with the outcome
    source = source_of(run)
    baseline = baseline_for(run)
    snoozed = snoozed_metrics(run.robot)
    version = current_version(run.robot) if wants_snapshot(run) else None
    setting = setting_for(run) if version else None

    def measure_and_judge(scratch: Path) -> Measured:
        thresholds = baseline.thresholds() if baseline else None
        checked = scrapeqc.check(
            source.lay_out(scratch),
            rules=version.rules if version else None,
            thresholds=thresholds,
            finished_at=run.finished_at,
            duration=run.duration,
            emits=run.emits,
            records_at=source.records_at,
            identity=run.robot.identity or None,
            **(setting.options(scratch) if setting else {}),
        )
        profile, verdict, thanks_to_snooze = checked.profile, checked.verdict, False
        if thresholds and snoozed and verdict.status != Status.OK:
            verdict = scrapeqc.judge(profile, ignoring(thresholds, snoozed))
            thanks_to_snooze = verdict.status == Status.OK
        previous_id = setting.delivery.pk if setting and setting.delivery else None
        number = version.number if version else None
        return Measured(
            profile, verdict, thanks_to_snooze, list(checked.tests), number, previous_id
        )

    return measure_and_judge


def _store_verdict(run: Run, measured: Measured) -> None:
    if _outdated(run, measured):
        jobs.submit_again(run)
        return
    profile, verdict, run.snoozed = measured.profile, measured.verdict, measured.snoozed
    RunResult.objects.update_or_create(
        organization=run.organization,
        run=run,
        defaults={"profile": profile.to_json(), "verdict": verdict.to_json()},
    )
    run.status = run.marked_status or verdict.status
    run.verdict_status, run.checked, run.rows = verdict.status, verdict.checked, profile.rows
    _announce(run, [finding.message for finding in verdict.findings])
    if measured.rules_version is not None:
        make_snapshot(run, verdict, measured.tests, measured.previous_id)


def _outdated(run: Run, measured: Measured) -> bool:
    """Whether the rules or the last delivery changed during the scan."""
    if not wants_snapshot(run):
        return False
    previous = setting_for(run).delivery
    now = (current_version(run.robot).number, previous.pk if previous else None)
    return now != (measured.rules_version, measured.previous_id)


def _store_failure(run: Run, cause: str) -> None:
    run.status = Status.FAILED
    run.verdict_status, run.checked, run.rows = "", False, None
    _announce(run, [cause])
    call_back(Actor.system(), run)


def _announce(run: Run, findings: list[str]) -> None:
    checked_before = run.judged_at is not None
    run.first_finding = storable(findings[0]) if findings else ""
    run.finding_count = len(findings)
    run.judged_at = timezone.now()
    run.save()
    audit.record(Actor.system(), "run.checked", run, status=run.status, finding=run.first_finding)
    if run.status != run.marked_status:  # a person who marked the run has already seen it
        alert_on_run(run)
    good_news = run.status == Status.OK and run.robot.keep_learning and not run.snoozed
    if run.mode != Mode.TRIAL and (good_news or checked_before):
        request_relearning(run.robot)
