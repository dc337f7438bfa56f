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
from apps.approvals.rules import rules_of
from apps.entities.services import discard_resolution, start_resolution
from apps.operations.verdict_times import time_verdict
from apps.pipeline.alerting import alert_on_run
from apps.pipeline.attempts import attempt
from apps.pipeline.fork_naming import name_short_forks
from apps.pipeline.rule_testing import DUPLICATES, Terms, setting_for
from apps.qc.baseline import baseline_for
from apps.qc.services import request_relearning
from apps.qc.snoozes import ignoring, snoozed_metrics
from apps.qc.summaries import store_summary
from apps.robots import jobs
from apps.runs.assembling import assemble
from apps.runs.models import Mode, Run, RunResult, Status
from apps.runs.source import source_of


class Measured(NamedTuple):
    profile: scrapeqc.Profile
    verdict: scrapeqc.Verdict
    snoozed: bool  # it passed only thanks to a snooze
    tests: list[scrapeqc.Test]
    terms: Terms | None  # None if no rules were tested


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


def _prepare(run: Run) -> Callable[[Path], Measured | None]:
    assemble(run)
    if run.status != Status.CHECKING:  # a live run that died gets its files, and no verdict
        return lambda scratch: None
    rows_by_fork = list(run.forks.values_list("rows", flat=True))
    run.records_at = run.robot.records_at  # saved with the outcome
    source = source_of(run)
    baseline = baseline_for(run)
    snoozed = snoozed_metrics(run.robot)
    setting = setting_for(run) if wants_snapshot(run) else None
    # Resolving is slow, so rules that need it are tested once the verdict is out.
    tested_now = setting if setting and not setting.duplicates_rule else None
    identity = run.robot.identity or (setting.identity if setting else None)

    def measure_and_judge(scratch: Path) -> Measured:
        thresholds = baseline.thresholds() if baseline else None
        options = tested_now.options(scratch) if tested_now else {}
        checked = scrapeqc.check(
            source.lay_out(scratch),
            rules=tested_now.version.rules if tested_now else None,
            thresholds=thresholds,
            finished_at=run.finished_at,
            duration=run.duration,
            emits=run.emits,
            records_at=source.records_at,
            **{**options, "identity": identity},
        )
        profile, verdict, thanks_to_snooze = checked.profile, checked.verdict, False
        if thresholds and snoozed and verdict.status != Status.OK:
            verdict = scrapeqc.judge(profile, ignoring(thresholds, snoozed))
            thanks_to_snooze = verdict.status == Status.OK
        name_short_forks(verdict, rows_by_fork)
        terms = tested_now.terms if tested_now else None
        return Measured(profile, verdict, thanks_to_snooze, list(checked.tests), terms)

    return measure_and_judge


def _store_verdict(run: Run, measured: Measured | None) -> None:
    if measured is None:
        return
    setting = setting_for(run) if wants_snapshot(run) else None
    if setting and not setting.duplicates_rule and setting.terms != measured.terms:
        jobs.submit_again(run)
        return
    profile, verdict, run.snoozed = measured.profile, measured.verdict, measured.snoozed
    RunResult.objects.update_or_create(
        organization=run.organization,
        run=run,
        defaults={"profile": profile.to_json(), "verdict": verdict.to_json()},
    )
    store_summary(run, profile, verdict)
    run.status = run.marked_status or verdict.status
    run.verdict_status, run.checked, run.rows = verdict.status, verdict.checked, profile.rows
    _announce(run, [finding.message for finding in verdict.findings])
    if setting and not setting.duplicates_rule:
        make_snapshot(run, verdict, measured.tests, setting.terms.previous_id)
    _resolve_if_wanted(run, for_snapshot=bool(setting and setting.duplicates_rule))


def _resolve_if_wanted(run: Run, *, for_snapshot: bool) -> None:
    """An earlier resolution is replaced, as the run may have been read in another way."""
    has_rule = any(rule.rule == DUPLICATES for rule in rules_of(run.robot).rules)
    if discard_resolution(run) or has_rule or run.robot.resolve_runs:
        start_resolution(Actor.system(), run.robot, run, for_snapshot=for_snapshot)


def _store_failure(run: Run, cause: str) -> None:
    if run.status != Status.CHECKING:
        return
    run.status = Status.FAILED
    run.verdict_status, run.checked, run.rows = "", False, None
    _announce(run, [cause])
    discard_resolution(run)
    call_back(Actor.system(), run)


def _announce(run: Run, findings: list[str]) -> None:
    checked_before = run.judged_at is not None
    run.first_finding = storable(findings[0]) if findings else ""
    run.finding_count = len(findings)
    run.judged_at = timezone.now()
    run.save()
    if not checked_before:
        time_verdict(run)
    audit.record(Actor.system(), "run.checked", run, status=run.status, finding=run.first_finding)
    if run.status != run.marked_status:  # a person who marked the run has already seen it
        alert_on_run(run)
    good_news = run.status == Status.OK and run.robot.keep_learning and not run.snoozed
    if run.mode != Mode.TRIAL and (good_news or checked_before):
        request_relearning(run.robot)
