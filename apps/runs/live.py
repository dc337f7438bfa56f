"""A live run: opened, kept alive, then finished fork by fork.

Whoever needs both locks takes the robot's first, then the forks'.
"""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import validate
from apps.robots import jobs
from apps.robots.models import Robot
from apps.runs.inputs import add_inputs, clean_inputs
from apps.runs.models import LIVE, Fork, Mode, Run, Status
from apps.runs.services import check_duration, finish_time, lock_run, note_arrival
from apps.runs.source import require_files

MAX_FORKS = 1000


def open_run(
    *,
    actor: Actor,
    robot: Robot,
    forks: int = 1,
    mode: str = Mode.NORMAL,
    inputs: Sequence[str] | str | None = None,
) -> Run:
    organization = robot.organization
    urls = clean_inputs(inputs)
    with actor.changing(organization, Permission.MANAGE_RUNS):
        if not 1 <= forks <= MAX_FORKS:
            raise Invalid(f"A run can have from 1 to {MAX_FORKS:,} forks.", "forks")
        run = Run(
            organization=organization,
            robot=robot,
            status=Status.RUNNING,
            mode=mode,
            live=True,
            created_by=actor.label,
        )
        validate(run, ["mode"])
        note_arrival(run, jobs.lock_robot(robot))
        run.save()
        Fork.objects.bulk_create(
            Fork(organization=organization, run=run, number=number) for number in range(forks)
        )
        add_inputs(run, urls)
        audit.record(actor, "run.opened", run, robot=robot.slug, mode=mode, forks=forks)
    return run


def heartbeat(*, actor: Actor, run: Run, fork: int | None = None) -> Run:
    """With no fork, it speaks for all of them."""
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        _, _, named = lock_forks(run, fork)
        still_open = run.forks.filter(pk__in=[each.pk for each in named], state__in=Fork.OPEN)
        if not still_open.update(state=Fork.State.RUNNING, heard_at=timezone.now()):
            raise WrongState(f"Fork {fork} has finished.")
        revive(run)
    return run


def finish_run(
    *,
    actor: Actor,
    run: Run,
    fork: int | None = None,
    finished_at: datetime | None = None,
    duration: float | None = None,
    inputs: Sequence[str] | str | None = None,
) -> Run:
    """Finish one fork, or all. The last to finish queues the run for checking."""
    urls = clean_inputs(inputs)
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        check_duration(duration)
        robot, _, named = lock_forks(run, fork)
        run.forks.filter(pk__in=[each.pk for each in named], state__in=Fork.OPEN).update(
            state=Fork.State.FINISHED,
            heard_at=timezone.now(),
            finished_at=finish_time(finished_at),
            duration=duration,
        )
        add_inputs(run, urls)
        forks = list(run.forks.all())
        if any(each.state in Fork.OPEN for each in forks):
            revive(run)
            return run
        run.status, run.first_finding, run.finding_count = Status.CHECKING, "", 0
        measure(run, forks)
        note_arrival(run, robot)
        jobs.submit(run, robot)
        audit.record(actor, "run.finished", run, emits=run.emits, rows=run.rows)
    return run


def measure(run: Run, forks: Sequence[Fork]) -> None:
    """A duration that the robot gave outranks the portal's clock."""
    run.finished_at = max(fork.finished_at or timezone.now() for fork in forks)
    run.emits, run.rows = sum(fork.emits for fork in forks), sum(fork.rows for fork in forks)
    given = [fork.duration for fork in forks if fork.duration is not None]
    elapsed = (run.finished_at - run.created_at).total_seconds()
    run.duration = max(given, default=elapsed if elapsed >= 0 else None)


def lock_forks(run: Run, number: int | None) -> tuple[Robot, list[Fork], list[Fork]]:
    """Wait for emits under way. Gives the robot, all forks, and those that `number` names."""
    robot = lock_run(run)
    require_live(run)
    forks = list(run.forks.select_for_update())
    named = [fork for fork in forks if number in (None, fork.number)]
    if not named:
        raise no_such_fork(run)
    return robot, forks, named


def revive(run: Run) -> None:
    """A DEFUNCT run is RUNNING again once none of its forks is silent."""
    lock_run(run)
    if run.status == Status.DEFUNCT and not run.forks.filter(state=Fork.State.SILENT).exists():
        run.status, run.first_finding, run.finding_count = Status.RUNNING, "", 0
        run.duration = run.emits = run.rows = None
        run.save(
            update_fields=["status", "first_finding", "finding_count", "duration", "emits", "rows"]
        )
        audit.record(Actor.system(), "run.revived", run)


def require_live(run: Run) -> None:
    if run.status not in LIVE:
        raise WrongState(f"This run is {run.status}: it has ended. Open a new run.")
    require_files(run)


def no_such_fork(run: Run) -> Invalid:
    count = run.forks.count()
    return Invalid(f"This run was opened with forks={count}, so fork is 0 to {count - 1}.", "fork")
