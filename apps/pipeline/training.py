"""Training a robot in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.validation import storable
from apps.pipeline.attempts import attempt
from apps.pipeline.child import Refused
from apps.qc import baseline
from apps.qc.models import Thresholds, Training
from apps.qc.services import NOTHING_TO_LEARN_FROM, request_relearning
from apps.qc.thresholds import thresholds_of
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot


class Learned(NamedTuple):
    run_ids: list[int]
    accepted_ids: list[int]
    thresholds: bytes
    suspects: list[dict[str, Any]]


def run_training(training_id: int) -> None:
    """The task. It does nothing if the training is done, under way, or waiting for its turn."""
    attempt(
        Training,
        training_id,
        prepare=_prepare,
        succeed=_store,
        fail=_store_failure,
        seconds=settings.SCRAPEQC_TRAINING_SECONDS,
    )


def resume_learning(robot_id: int) -> None:
    """The task that catches up with the OK runs from while learning was switched off."""
    with scopes_disabled():
        robot = Robot.objects.filter(pk=robot_id).first()
    if robot:
        with scope(organization=robot.organization), transaction.atomic():
            request_relearning(lock_robot(robot))


def _prepare(training: Training) -> Callable[[Path], Learned]:
    robot = training.robot
    stored = thresholds_of(robot) if training.automatic else None
    runs = baseline.learnable_runs(robot, stored) if stored else baseline.good_runs(robot)
    run_ids = baseline.latest_ids(runs)
    if not run_ids and not training.automatic:
        raise Refused(NOTHING_TO_LEARN_FROM)
    lessons = baseline.lessons_from(run_ids)
    return lambda _: _learn(lessons)


def _learn(lessons: baseline.Lessons) -> Learned:
    if not lessons.run_ids:
        return Learned([], [], b"", [])
    thresholds = lessons.learn()
    suspects = [
        {"run": lessons.run_ids[s.position], "message": storable(s.message), "left_out": s.left_out}
        for s in thresholds.suspects
    ]
    return Learned(lessons.run_ids, lessons.accepted_ids, thresholds.to_json(), suspects)


def _store(training: Training, learned: Learned) -> None:
    robot, now = training.robot, timezone.now()
    stored = thresholds_of(robot)
    if training.automatic:
        training.delete()
        if stored is None:
            return
    elif stored is None:
        stored = Thresholds(organization=training.organization, robot=robot)
    stored.run_ids, stored.accepted_ids, stored.learned, stored.suspects = learned
    stored.learned_at = now
    if robot.keep_learning or not training.automatic:
        stored.chosen_run_ids = stored.run_ids
    if not training.automatic:
        stored.trained_at, stored.trained_by = now, training.requested_by
        audit.record(Actor.system(), "thresholds.trained", robot, runs=stored.run_ids)
    stored.save()


def _store_failure(training: Training, cause: str) -> None:
    training.error = storable(cause)
    training.save(update_fields=["error"])
    audit.record(Actor.system(), "thresholds.training_failed", training.robot, cause=cause)
