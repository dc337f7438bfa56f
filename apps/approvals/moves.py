"""Making one step of the workflow: its state, clocks, audit row and notifications."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django_scopes import scope

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.validation import storable
from apps.approvals import workflow
from apps.approvals.access import tests_of
from apps.approvals.models import UNDECIDED, Snapshot, SnapshotTest, State
from apps.approvals.telling import tell_of_state
from apps.approvals.workflow import Action
from apps.robots.jobs import lock_robot

AUTO_DELIVER_AFTER = timedelta(days=14)
REMIND_EVERY = timedelta(days=4)
MAX_TEXT = 5000


@contextmanager
def locked(snapshot: Snapshot) -> Iterator[None]:
    """One transaction, with the snapshot up to date. The robot's lock covers all its snapshots."""
    with scope(organization=snapshot.organization), transaction.atomic():
        robot = lock_robot(snapshot.robot)
        snapshot.refresh_from_db()
        snapshot.robot = robot
        yield


@contextmanager
def acting(
    actor: Actor, action: Action, snapshot: Snapshot, revision: int | None
) -> Iterator[list[SnapshotTest]]:
    """What every action of a person starts with. It gives the tests as they are now."""
    workflow.require_role(actor, action, snapshot)
    with locked(snapshot):
        tests = list(tests_of(snapshot))
        workflow.require_state(action, snapshot, tests)
        if revision not in (None, snapshot.revision):
            raise WrongState(
                "This snapshot has changed since you loaded it, so nothing was done. "
                "Look at it again."
            )
        yield tests


def move(
    actor: Actor, action: Action, snapshot: Snapshot, text: str, how: str = "", **details: object
) -> None:
    """Take the step, with the robot locked. `how` is for a delivery."""
    tests, now = list(tests_of(snapshot)), timezone.now()
    workflow.require_state(action, snapshot, tests)
    snapshot.state = state = workflow.TABLE[action].leads_to
    snapshot.revision += 1
    snapshot.failed_count = sum(test.blocking for test in tests)
    if action == Action.DECIDE:
        _run_clock(snapshot, running=not any(test.rejected for test in tests))
    else:
        snapshot.waiting_since, snapshot.auto_deliver_at, snapshot.clock_left = now, None, None
        snapshot.remind_at = now + REMIND_EVERY if state in UNDECIDED else None
        if state == State.WITH_CUSTOMER:
            snapshot.sent_at, snapshot.auto_deliver_at = now, now + AUTO_DELIVER_AFTER
        elif state == State.DELIVERED:
            snapshot.delivered_at, snapshot.delivered_as = now, how
            snapshot.delivered_by = actor.label
        elif state == State.WITHDRAWN:
            snapshot.withdrawn_at, snapshot.withdrawn_by = now, actor.label
    snapshot.save()
    audit.record(actor, f"snapshot.{action}", snapshot, state=state, text=text, **details)
    if action != Action.DECIDE:
        tell_of_state(snapshot, text, tests)
    if state == State.DELIVERED:
        replace_older(snapshot, UNDECIDED)


def replace_older(snapshot: Snapshot, states: tuple[State, ...]) -> None:
    if snapshot.robot.replace_snapshots:
        for other in snapshot.robot.snapshots.filter(state__in=states):
            if run_order(other) < run_order(snapshot):
                replace(other, snapshot)


def replace(snapshot: Snapshot, newer: Snapshot) -> None:
    snapshot.replaced_by = newer
    move(Actor.system(), Action.REPLACE, snapshot, f"Replaced by snapshot {newer.pk}.")


def run_order(snapshot: Snapshot) -> tuple[float, int]:
    return snapshot.finished_at.timestamp(), snapshot.run_id


def written(text: object, field: str, *, missing: str = "") -> str:
    """A person's words as they are stored. `missing` is the refusal if they are needed."""
    if not isinstance(text, str | None):
        raise Invalid(f"The {field} must be text.", field)
    words = storable(text or "").strip()
    if missing and not words:
        raise Invalid(missing, field)
    if len(words) > MAX_TEXT:
        raise Invalid(f"Write at most {MAX_TEXT:,} characters.", field)
    return words


def _run_clock(snapshot: Snapshot, *, running: bool) -> None:
    now = timezone.now()
    if not running and snapshot.auto_deliver_at:
        snapshot.clock_left, snapshot.auto_deliver_at = snapshot.auto_deliver_at - now, None
    elif running and snapshot.clock_left is not None:
        snapshot.auto_deliver_at, snapshot.clock_left = now + snapshot.clock_left, None
