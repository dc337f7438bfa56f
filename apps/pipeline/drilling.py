"""A fire drill in the background."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.conf import settings
from django.utils import timezone

import scrapeqc
from apps.accounts.validation import storable
from apps.pipeline.attempts import attempt
from apps.pipeline.child import Refused, report_progress
from apps.qc.models import FireDrill
from apps.qc.services import NOTHING_TO_LEARN_FROM
from apps.qc.snoozes import ignoring, snoozed_metrics
from apps.qc.thresholds import apply_edits, thresholds_of
from apps.runs.source import source_of


def run_fire_drill(drill_id: int) -> None:
    """The task. It does nothing if the drill is done or under way."""

    def store_progress(done: int, total: int) -> None:
        FireDrill.objects.filter(pk=drill_id).update(done=done, total=total)

    attempt(
        FireDrill,
        drill_id,
        prepare=_prepare,
        succeed=_store,
        fail=_store_failure,
        seconds=settings.SCRAPEQC_CHECK_SECONDS,
        on_progress=store_progress,
    )


def _prepare(drill: FireDrill) -> Callable[[Path], scrapeqc.Drill]:
    stored = thresholds_of(drill.robot)
    if stored is None or not stored.learned:
        raise Refused(NOTHING_TO_LEARN_FROM)
    source, identity = source_of(drill.run), drill.robot.identity
    snoozed = snoozed_metrics(drill.robot)
    return lambda scratch: scrapeqc.fire_drill(
        source.lay_out(scratch),
        ignoring(apply_edits(stored), snoozed),
        records_at=source.records_at,
        identity=identity or None,
        finished_at=timezone.now(),
        progress=partial(report_progress, scratch),
    )


def _store(drill: FireDrill, result: scrapeqc.Drill) -> None:
    drill.outcome = result.to_json()
    drill.done = drill.total = len(result.attempts)
    drill.save(update_fields=["outcome", "done", "total"])


def _store_failure(drill: FireDrill, cause: str) -> None:
    drill.error = storable(cause)
    drill.save(update_fields=["error"])
