"""Which past runs would change verdict under edits that are not saved yet."""

from collections.abc import Mapping
from dataclasses import dataclass

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.qc.baseline import learnable_runs, lessons_from
from apps.qc.edits import MetricChanges, merge_edits
from apps.qc.services import NOTHING_TO_LEARN_FROM, require_thresholds
from apps.qc.thresholds import apply_edits
from apps.robots.models import Robot
from apps.runs.models import JUDGED, Mode, Run


@dataclass(frozen=True)
class Change:
    run: Run
    before: str
    after: str
    message: str | None


@dataclass(frozen=True)
class Backtest:
    runs: int
    changes: list[Change]  # newest first


def backtest_edits(
    *,
    actor: Actor,
    robot: Robot,
    metrics: MetricChanges | None = None,
    fields: Mapping[str, bool | None] | None = None,
) -> Backtest:
    """Takes what `edit_thresholds` takes, and saves nothing. It reads profiles, never files."""
    actor.require(Permission.MANAGE_THRESHOLDS, robot.organization)
    stored = require_thresholds(robot)
    if not stored.learned:
        raise WrongState(NOTHING_TO_LEARN_FROM)
    current = apply_edits(stored)
    merge_edits(stored, actor, metrics, fields)
    # The runs to replay, and as many before them to learn from.
    judged = robot.runs.filter(status__in=JUDGED).exclude(mode=Mode.TRIAL)
    runs = {run.pk: run for run in judged[: 2 * scrapeqc.TRAINING_RUNS]}
    good = set(learnable_runs(robot, stored).filter(pk__in=runs).values_list("pk", flat=True))
    lessons = lessons_from(list(reversed(runs)))
    replays = scrapeqc.backtest(
        lessons.profiles(),
        [run_id in good for run_id in lessons.run_ids],
        current=current,
        proposed=apply_edits(stored, current),
        accepted=lessons.accepted,
    )
    changes = [
        Change(runs[lessons.run_ids[replay.position]], replay.before, replay.after, replay.message)
        for replay in reversed(replays)
        if replay.changed
    ]
    return Backtest(len(replays), changes)
