"""Live runs that end badly: the robot reports a failure, or falls silent."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.text import Truncator
from django_scopes import scope, scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line
from apps.pipeline.alerting import alert_on_run
from apps.pipeline.fork_naming import name_forks
from apps.pipeline.listening import listening_for
from apps.robots import jobs
from apps.robots.models import Robot
from apps.robots.spans import format_span
from apps.runs.live import lock_forks, measure
from apps.runs.models import Fork, Run, Status
from apps.runs.services import finish_time, note_arrival

MAX_REASON = 2000
BATCH = 200
# Once the portal is back, a robot has its whole time limit to be heard again, up to this.
LONGEST_GRACE = timedelta(hours=1)


def fail_run(
    *,
    actor: Actor,
    run: Run,
    fork: int | None = None,
    reason: str = "",
    finished_at: datetime | None = None,
) -> Run:
    """One fork's failure ends the whole run, whose data can no longer be complete."""
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        robot, forks, named = lock_forks(run, fork)
        still_open = run.forks.filter(state__in=Fork.OPEN)
        failed = still_open if fork is None else run.forks.filter(number=fork)
        ended = finish_time(finished_at)
        failed.update(state=Fork.State.FAILED, heard_at=timezone.now(), finished_at=ended)
        still_open.update(state=Fork.State.STOPPED, finished_at=ended)
        who = f"Fork {fork}" if len(named) < len(forks) else "The robot"
        reason = Truncator(one_line(reason)).chars(MAX_REASON) or "it gave no reason"
        run.reported_failure = True
        note_arrival(run, robot)
        _end(
            run, robot, list(run.forks.all()), Status.FAILED, f"{who} reported a failure: {reason}"
        )
        audit.record(actor, "run.failed", run, fork=fork, reason=reason)
    return run


def declare_silent_runs() -> None:
    now, listening = timezone.now(), listening_for()
    with scopes_disabled():
        silent = Fork.objects.filter(
            state=Fork.State.RUNNING, heard_at__lt=now - F("run__robot__time_limit")
        )
        if listening < LONGEST_GRACE:
            silent = silent.filter(run__robot__time_limit__lt=listening)
        runs = Run.objects.filter(pk__in=silent.values("run"))
        found = list(runs.select_related("organization", "robot")[:BATCH])
    for run in found:
        with scope(organization=run.organization), transaction.atomic():
            _declare_defunct(run, now)


def _declare_defunct(run: Run, now: datetime) -> None:
    try:
        robot, forks, _ = lock_forks(run, None)
    except WrongState:  # it ended, or its robot was deleted, a moment ago
        return
    quiet = run.forks.filter(state=Fork.State.RUNNING, heard_at__lt=now - robot.time_limit)
    if not quiet.update(state=Fork.State.SILENT):
        return
    silent = list(run.forks.filter(state=Fork.State.SILENT).values_list("number", flat=True))
    who = "The robot" if len(silent) == len(forks) else name_forks(silent).capitalize()
    cause = f"{who} sent no emit or heartbeat for {format_span(robot.time_limit)}"
    _end(run, robot, forks, Status.DEFUNCT, cause)
    audit.record(Actor.system(), "run.defunct", run, forks=silent)


def _end(run: Run, robot: Robot, forks: list[Fork], status: str, cause: str) -> None:
    run.status, run.first_finding, run.finding_count = status, cause, 1
    measure(run, forks)
    jobs.submit(run, robot)  # a worker turns what was emitted into files
    alert_on_run(run)
