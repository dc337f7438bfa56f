"""Resolving a run in the background, and making the snapshot that waits for that."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

import scrapeqc
from apps.accounts.validation import storable
from apps.approvals.making import make_snapshot, wants_snapshot
from apps.entities.models import RunResolution
from apps.pipeline.attempts import attempt
from apps.pipeline.child import report_progress
from apps.pipeline.rule_testing import DUPLICATES, Setting, Terms, setting_for
from apps.robots import jobs
from apps.runs.models import JUDGED
from apps.runs.source import source_of


class Resolved(NamedTuple):
    content: bytes
    tests: list[scrapeqc.Test]
    terms: Terms


def resolve_run(resolution_id: int) -> None:
    """The task. It does nothing if the work is done or under way."""

    def store_progress(stage: str, percent: int) -> None:
        RunResolution.objects.filter(pk=resolution_id).update(stage=stage, percent=percent)

    attempt(
        RunResolution,
        resolution_id,
        prepare=_prepare,
        succeed=_store,
        fail=_store_failure,
        seconds=settings.SCRAPEQC_CHECK_SECONDS,
        on_progress=store_progress,
    )


def _prepare(job: RunResolution) -> Callable[[Path], Resolved]:
    job.run.robot = job.robot
    source, setting = source_of(job.run), setting_for(job.run)
    rules = setting.version.rules

    def work(scratch: Path) -> Resolved:
        def progress(stage: str, share_done: float) -> None:
            report_progress(scratch, stage, int(100 * share_done))

        paths, at = source.lay_out(scratch), source.records_at
        if job.error:
            others = [rule.to_dict() for rule in rules.rules if rule.rule != DUPLICATES]
            tested = iter(
                scrapeqc.validate(
                    paths,
                    {**rules.to_dict(), "rules": others},
                    records_at=at,
                    **setting.options(scratch),
                )
            )
            tests = [
                _broken(rule, job.error) if rule.rule == DUPLICATES else next(tested)
                for rule in rules.rules
            ]
            return Resolved(b"", tests, setting.terms)
        resolution = scrapeqc.resolve(
            paths,
            records_at=at,
            progress=progress,
            **setting.resolve_options(setting.duplicates_rule),
        )
        tests = []
        if job.for_snapshot:
            progress("Testing the rules", 1)
            tests = scrapeqc.validate(
                paths, rules, records_at=at, resolution=resolution, **setting.options(scratch)
            )
        return Resolved(resolution.to_json(), list(tests), setting.terms)

    return work


def _store(job: RunResolution, resolved: Resolved) -> None:
    setting = _awaited_with(job)
    if setting and setting.terms != resolved.terms:
        jobs.submit_again(job)
        return
    job.content = resolved.content
    _finish(job, setting, resolved.tests)


def _store_failure(job: RunResolution, cause: str) -> None:
    """A snapshot is still made: first with its other tests, and failing that with none that ran."""
    setting, failed_before = _awaited_with(job), bool(job.error)
    job.error = job.error or storable(cause)
    if setting and not failed_before:
        job.save(update_fields=["error"])
        jobs.submit_again(job)
        return
    rules = setting.version.rules.rules if setting else []
    _finish(job, setting, [_broken(rule, cause) for rule in rules])


def _awaited_with(job: RunResolution) -> Setting | None:
    """What the snapshot that waits is to be tested with, as things are now."""
    job.run.refresh_from_db()
    job.run.robot = job.robot
    awaited = job.for_snapshot and job.run.status in JUDGED and wants_snapshot(job.run)
    return setting_for(job.run) if awaited else None


def _finish(job: RunResolution, setting: Setting | None, tests: list[scrapeqc.Test]) -> None:
    job.for_snapshot, job.stage, job.percent = False, "", 100
    job.save(update_fields=["content", "error", "for_snapshot", "stage", "percent"])
    if setting and job.run.verdict:
        make_snapshot(job.run, job.run.verdict, tests, setting.terms.previous_id)


def _broken(rule: scrapeqc.Rule, cause: str) -> scrapeqc.Test:
    test = scrapeqc.Test.of(rule)
    test.message, test.broke = cause, True
    return test
