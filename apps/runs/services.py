"""The life of a run, up to the point where it is checked."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.files import File
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import validate
from apps.robots import jobs
from apps.robots.models import Robot
from apps.runs.files import storing
from apps.runs.inputs import add_inputs, clean_inputs
from apps.runs.models import JUDGED, KEPT, DiscardedFile, Mode, Run, RunFile, Status
from apps.runs.room import claim_storage, require_room
from apps.runs.source import require_files

EARLIEST_FINISH = datetime(1990, 1, 1, tzinfo=UTC)
# Allows for a local time sent without its offset.
CLOCK_SKEW = timedelta(days=1)
MAX_DURATION = timedelta(days=3660)


def upload_run(
    *,
    actor: Actor,
    robot: Robot,
    files: Sequence["File[Any]"],
    tables: Sequence[str] = (),
    mode: str = Mode.NORMAL,
    finished_at: datetime | None = None,
    duration: float | None = None,
    emits: int | None = None,
    inputs: Sequence[str] | str | None = None,
    before_commit: Callable[[Run], None] | None = None,
) -> Run:
    """Keep the files and queue the run for checking. A time with no offset is taken as UTC.

    `tables` names the table of each file, in the same order: of every file, or of none.
    `inputs` are the URLs that it was asked to scrape: a list, or text with one a line.
    What `before_commit` writes is committed with the run, or not at all.
    """
    organization = robot.organization
    actor.require(Permission.MANAGE_RUNS, organization)
    run = Run(
        organization=organization,
        robot=robot,
        mode=mode,
        created_by=actor.label,
        finished_at=finish_time(finished_at),
        duration=duration,
        emits=emits,
    )
    validate(run, ["mode", "duration", "emits"])
    check_duration(run.duration)
    urls = clean_inputs(inputs)
    size = sum(file.size for file in files)
    require_room(organization, size)
    # The files go first, so that a large upload never holds the database's write lock.
    with (
        storing(organization, files, tables) as rows,
        actor.changing(organization, Permission.MANAGE_RUNS),
    ):
        claim_storage(organization, size)
        current = jobs.lock_robot(robot)
        note_arrival(run, current)
        run.save()
        for row in rows:
            row.run = run
        RunFile.objects.bulk_create(rows)
        jobs.submit(run, current)  # after the files, whose size chooses the worker
        add_inputs(run, urls)
        hashes = [{"name": row.name, "table": row.table, "sha256": row.sha256} for row in rows]
        audit.record(actor, "run.uploaded", run, robot=robot.slug, mode=mode, files=hashes)
        if before_commit:
            before_commit(run)
    return run


def check_again(*, actor: Actor, run: Run) -> Run:
    """Measure and judge the run afresh. A person's mark still outranks the new verdict."""
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        robot = lock_run(run)
        require_files(run)
        if run.status not in (*JUDGED, Status.FAILED):
            raise WrongState(f"This run is {run.status}, so it cannot be checked again yet.")
        if run.reported_failure:
            raise WrongState("The robot reported that this run failed, so it cannot be judged.")
        audit.record(actor, "run.check_requested", run, before=run.status)
        run.status, run.checked, run.snoozed = Status.CHECKING, False, False
        run.first_finding, run.finding_count = "", 0
        jobs.submit(run, robot)
    return run


def delete_robot(*, actor: Actor, robot: Robot) -> None:
    """Delete the robot with its runs, files and thresholds. Its audit trail stays."""
    with actor.changing(robot.organization, Permission.MANAGE_ROBOTS):
        current = jobs.lock_robot(robot)
        files = RunFile.objects.filter(KEPT, run__robot=current)
        stored = list(files.values_list("content", flat=True))
        exports = Robot.objects.filter(pk=robot.pk).values_list("snapshots__exports__content")
        stored += [name for (name,) in exports if name]
        audit.record(actor, "robot.deleted", current, slug=robot.slug, runs=current.runs.count())
        current.delete()
        # For the sweeper, which waits out a storage that is away.
        DiscardedFile.objects.bulk_create(
            DiscardedFile(organization=robot.organization, stored_name=name) for name in stored
        )


def lock_run(run: Run) -> Robot:
    """Lock the run's robot, and bring the run up to date."""
    robot = jobs.lock_robot(run.robot)
    run.refresh_from_db()
    return robot


def note_arrival(run: Run, locked_robot: Robot) -> None:
    if run.mode == Mode.NORMAL and locked_robot.expected_interval:
        locked_robot.expect_next_run()
        locked_robot.save(update_fields=["late_at"])


def check_duration(duration: float | None) -> None:
    if duration is not None and not 0 <= duration <= MAX_DURATION.total_seconds():
        raise Invalid("The duration must be in seconds, from 0 up to ten years.", "duration")


def finish_time(finished_at: datetime | None) -> datetime:
    now = timezone.now()
    if finished_at is None:
        return now
    if timezone.is_naive(finished_at):
        finished_at = finished_at.replace(tzinfo=UTC)
    if finished_at > now + CLOCK_SKEW:
        raise Invalid(f"The finish time {finished_at:%Y-%m-%d} is in the future.", "finished_at")
    if finished_at < EARLIEST_FINISH:
        raise Invalid(f"The finish time is before {EARLIEST_FINISH.year}.", "finished_at")
    return finished_at.astimezone(UTC)
