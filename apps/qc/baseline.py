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
class Baseline:
    """All that is needed to make one run's thresholds, with no further query."""

    stored: Thresholds
    profiles: list[bytes]  # empty when the stored thresholds came from the very same runs

    def thresholds(self) -> scrapeqc.Thresholds:
        if self.profiles:
            return apply_edits(self.stored, learn(self.profiles))
        return apply_edits(self.stored)


def good_runs(robot: Robot) -> QuerySet[Run]:
    return robot.runs.filter(status=Status.OK).exclude(mode=Mode.TRIAL)


def latest_ids(runs: QuerySet[Run]) -> list[int]:
    """As many as training uses, oldest first."""
    return list(runs.values_list("pk", flat=True)[: scrapeqc.TRAINING_RUNS])[::-1]


def learnable_runs(robot: Robot, stored: Thresholds) -> QuerySet[Run]:
    """What a trained robot may learn from until someone presses Train QC params again."""
    runs = good_runs(robot)
    return runs if robot.keep_learning else runs.filter(pk__in=stored.chosen_run_ids)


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
    profiles = [] if run_ids == stored.run_ids else stored_profiles(run_ids)
    return Baseline(stored, profiles)


def stored_profiles(run_ids: Sequence[int]) -> list[bytes]:
    profiles = dict(RunResult.objects.filter(run__in=run_ids).values_list("run", "profile"))
    return [bytes(profiles[run_id]) for run_id in run_ids if run_id in profiles]


def learn(profiles: Sequence[bytes]) -> scrapeqc.Thresholds:
    return scrapeqc.train([scrapeqc.Profile.from_json(profile) for profile in profiles])
