"""Training and scheduling many robots at once."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from django_scopes import scope

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.portal.dashboard import Standing
from apps.portal.strips import LENGTH
from apps.qc.baseline import good_runs
from apps.qc.services import request_training
from apps.robots.access import robots_of
from apps.robots.models import Robot, longest_gap
from apps.robots.services import update_robot
from apps.runs.models import Mode

# Training is suggested, or done in bulk, only when it rests on more than a run or two.
ENOUGH_RUNS = 5
# So that the request ends in seconds.
MOST_CHANGES = 500
INTERVALS = [timedelta(hours=hours) for hours in (0.25, 0.5, 1, 2, 3, 6, 12)] + [
    timedelta(days=days) for days in (1, 2, 3, 4, 7, 14, 31)
]

TRAINING, SCHEDULED = "Training started", "Expected interval set"
TOO_FEW = f"Not trained, with fewer than {ENOUGH_RUNS} OK runs"
NO_RHYTHM = "No interval set, as the runs suggest none (type one)"
NOT_ALLOWED = "Left alone, as your role may not manage them"
LEFT = "Still to do (press the button again)"


def usual_interval(times: Sequence[datetime]) -> timedelta | None:
    """The shortest round interval by which none of these runs would have been late."""
    gaps = [later - earlier for earlier, later in pairwise(sorted(times))]
    # Runs that were uploaded by hand, one after another, say nothing of a schedule.
    if sum(gap >= timedelta(minutes=5) for gap in gaps) < 2:
        return None
    fitting = (each for each in INTERVALS if max(gaps) <= longest_gap(each))
    return next(fitting, None)


def start_monitoring(chosen: Sequence[Standing], interval: timedelta | None) -> Counter[str]:
    """Counts each outcome. Thresholds and intervals that a robot already has stay as they are."""
    outcomes: Counter[str] = Counter()
    for standing in chosen:
        actor, organization = Actor.for_member(standing.member), standing.member.organization
        if not actor.may(Permission.MANAGE_ROBOTS):
            outcomes[NOT_ALLOWED] += 1
        elif outcomes[TRAINING] + outcomes[SCHEDULED] >= MOST_CHANGES:
            outcomes[LEFT] += 1
        elif robot := robots_of(organization).filter(pk=standing.pk).first():
            with scope(organization=organization):
                try:
                    if not robot.expected_interval:
                        outcomes[_schedule(actor, robot, interval)] += 1
                    if not (standing.trained or standing.training):
                        outcomes[_train(actor, robot)] += 1
                except (Invalid, WrongState) as error:
                    outcomes[error.message.rstrip(".")] += 1
    return outcomes


def _schedule(actor: Actor, robot: Robot, interval: timedelta | None) -> str:
    times = robot.runs.exclude(mode=Mode.TRIAL).values_list("finished_at", flat=True)
    interval = usual_interval(list(times[:LENGTH])) if interval is None else interval
    if interval is None:
        return NO_RHYTHM
    update_robot(actor=actor, robot=robot, expected_interval=interval)
    return SCHEDULED


def _train(actor: Actor, robot: Robot) -> str:
    if good_runs(robot)[:ENOUGH_RUNS].count() < ENOUGH_RUNS:
        return TOO_FEW
    request_training(actor=actor, robot=robot)
    return TRAINING
