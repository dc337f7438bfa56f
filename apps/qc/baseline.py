"""Which runs a robot learns from, and which ones a given run is judged against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

import scrapeqc
from apps.qc.models import Thresholds
from apps.qc.thresholds import apply_edits, thresholds_of
from apps.robots.models import Robot
from apps.runs.models import Mode, Run, RunResult, Status

# With fewer runs before it than this, a late arrival is judged against its later neighbours too.
ENOUGH_EARLIER_RUNS = 5


@dataclass(frozen=True)
class Lessons:
    """Runs as the engine takes them, oldest first. Using them needs no database."""

    run_ids: list[int]
    accepted_ids: list[int]
    stored_profiles: list[bytes]

    @property
    def accepted(self) -> list[int]:
        return [self.run_ids.index(run_id) for run_id in self.accepted_ids]

    def profiles(self) -> list[scrapeqc.Profile]:
        return [scrapeqc.Profile.from_json(profile) for profile in self.stored_profiles]

    def learn(self) -> scrapeqc.Thresholds:
        return scrapeqc.train(self.profiles(), accepted=self.accepted)


@dataclass(frozen=True)
class Baseline:
    """All that is needed to make one run's thresholds, with no further query."""

    stored: Thresholds
    lessons: Lessons | None  # None when the stored thresholds came from the very same runs

    def thresholds(self) -> scrapeqc.Thresholds:
        return apply_edits(self.stored, self.lessons.learn() if self.lessons else None)


def good_runs(robot: Robot) -> QuerySet[Run]:
    """Not those that a snooze let through, or their fault would become the normal."""
    runs = robot.runs.filter(status=Status.OK).exclude(mode=Mode.TRIAL)
    return runs.exclude(snoozed=True, marked_status="")


def latest_ids(runs: QuerySet[Run]) -> list[int]:
    """As many as training uses, oldest first."""
    return list(runs.values_list("pk", flat=True)[: scrapeqc.TRAINING_RUNS])[::-1]


def learnable_runs(robot: Robot, stored: Thresholds) -> QuerySet[Run]:
    """What a trained robot may learn from until someone presses Train QC params again."""
    runs = good_runs(robot)
    chosen = Q(pk__in=stored.chosen_run_ids) | Q(accepted=True)
    return runs if robot.keep_learning else runs.filter(chosen)


def baseline_for(run: Run) -> Baseline | None:
    """None if the run meets no thresholds.

    It is worked out from the runs as they are now, so a mark counts from the next verdict on,
    even if the stored thresholds have yet to catch up.
    """
    stored = thresholds_of(run.robot) if run.organization.data_qc_enabled else None
    if stored is None:
        return None
    others = learnable_runs(run.robot, stored).exclude(pk=run.pk)
    earlier = Q(finished_at__lt=run.finished_at) | Q(finished_at=run.finished_at, pk__lt=run.pk)
    run_ids = latest_ids(others.filter(earlier))
    if len(run_ids) < ENOUGH_EARLIER_RUNS:
        later = others.exclude(earlier).reverse().values_list("pk", flat=True)
        run_ids += later[: scrapeqc.TRAINING_RUNS - len(run_ids)]
    if not run_ids:
        return None
    same = run_ids == stored.run_ids and _marked_ok(run_ids) == stored.accepted_ids
    return Baseline(stored, None if same else lessons_from(run_ids))


def lessons_from(run_ids: Sequence[int]) -> Lessons:
    profiles = dict(RunResult.objects.filter(run__in=run_ids).values_list("run", "profile"))
    measured = [run_id for run_id in run_ids if run_id in profiles]
    return Lessons(measured, _marked_ok(measured), [bytes(profiles[pk]) for pk in measured])


def _marked_ok(run_ids: Sequence[int]) -> list[int]:
    marked = Run.objects.filter(pk__in=run_ids, marked_status=Status.OK)
    ids = set(marked.values_list("pk", flat=True))
    return [run_id for run_id in run_ids if run_id in ids]
