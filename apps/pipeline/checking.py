"""Checking a run, top to bottom: measure, judge, store, alert, learn."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.utils import timezone

import scrapeqc
from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.validation import storable
from apps.pipeline.alerting import alert_on_run
from apps.pipeline.attempts import attempt
from apps.qc.baseline import baseline_for
from apps.qc.services import request_relearning
from apps.qc.snoozes import ignoring, snoozed_metrics
from apps.runs.models import Mode, Run, RunResult, Status
from apps.runs.source import source_of

# The last is whether the run passed only thanks to a snooze.
Measured = tuple["scrapeqc.Profile", "scrapeqc.Verdict", bool]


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

    def measure_and_judge(scratch: Path) -> Measured:
        profile = scrapeqc.profile(
            source.lay_out(scratch),
            finished_at=run.finished_at,
            duration=run.duration,
            emits=run.emits,
            records_at=source.records_at,
            identity=run.robot.identity or None,
        )
        thresholds = baseline.thresholds() if baseline else None
        verdict = scrapeqc.judge(profile, thresholds)
        if thresholds and snoozed and verdict.status != Status.OK:
            verdict = scrapeqc.judge(profile, ignoring(thresholds, snoozed))
            return profile, verdict, verdict.status == Status.OK
        return profile, verdict, False

    return measure_and_judge


def _store_verdict(run: Run, measured: Measured) -> None:
    profile, verdict, run.snoozed = measured
    RunResult.objects.update_or_create(
        organization=run.organization,
        run=run,
        defaults={"profile": profile.to_json(), "verdict": verdict.to_json()},
    )
    run.status = run.marked_status or verdict.status
    run.verdict_status, run.checked, run.rows = verdict.status, verdict.checked, profile.rows
    _announce(run, [finding.message for finding in verdict.findings])


def _store_failure(run: Run, cause: str) -> None:
    run.status = Status.FAILED
    run.verdict_status, run.checked, run.rows = "", False, None
    _announce(run, [cause])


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
