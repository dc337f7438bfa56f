"""One attempt at a job, the same for every kind of job."""

import logging
import os
import shutil
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from django import db
from django.conf import settings
from django.db import transaction
from django_scopes import scope, scopes_disabled

from apps.accounts.errors import WrongState
from apps.accounts.outages import DiskFull, outage_behind
from apps.approvals.models import Evidence
from apps.entities.models import RunResolution
from apps.operations.job_log import logged_attempt
from apps.pipeline.child import Abandoned, Killed, OnProgress, Refused, run_in_child
from apps.qc.models import FireDrill, Training
from apps.qc.turns import must_wait, wake_next
from apps.robots.jobs import MAX_ATTEMPTS, SMALL, Lease, lock_robot, pending
from apps.robots.models import Robot
from apps.runs.assembling import LeaseLost
from apps.runs.models import Run
from apps.runs.source import FileMissing

logger = logging.getLogger(__name__)

GAVE_UP = f"ScrapeQC tried {MAX_ATTEMPTS} times and could not finish. "
WORKERS_DIED = "Its worker was killed at the last try, as happens when a machine is out of memory."
OWN_FAULT = "The fault is its own, and the server's log has the details."
FILE_MISSING = "A file that it needs is missing from the portal's storage."
NO_ROOM = "Its temporary files need more room than the portal's disk has."
SHORTEST_PAUSE, LONGEST_PAUSE = 10, 600

AnyJob = TypeVar("AnyJob", Run, Training, FireDrill, Evidence, RunResolution)
Result = TypeVar("Result")


def attempt(
    model: type[AnyJob],
    job_id: int,
    *,
    prepare: Callable[[AnyJob], Callable[[Path], Result]],
    succeed: Callable[[AnyJob, Result], None],
    fail: Callable[[AnyJob, str], None],
    seconds: float,
    on_progress: OnProgress | None = None,
) -> None:
    """Claim the job, do its work in a child process and store what came of it.

    `prepare` reads from the database and gives the work. `succeed` or `fail` runs once for the
    job, in a transaction, with `job.robot` locked. Whatever else happens, the sweeper tries again.
    """
    with scopes_disabled():
        job = pending(model.objects.filter(pk=job_id)).select_related("organization").first()
    kept_for_small = os.environ.get("Q_CLUSTER_NAME") == SMALL
    if job is None or (kept_for_small and job.attempts):
        return
    with scope(organization=job.organization), logged_attempt(job):
        with transaction.atomic():
            lease = Lease.claim(job) if _lock(job) and _its_turn(job) else None
            if lease is None:
                return
            wake_next(job.robot)  # jobs that need not wait for this one can start beside it
        started = time.monotonic()
        try:
            try:
                if lease.exhausted:
                    raise Refused(GAVE_UP + WORKERS_DIED)
                # Still at work when its lease is first renewed, a job only looked small: its file
                # is compressed, say, or it is compared with a huge delivery.
                wanted = (lambda: False) if kept_for_small else partial(_renew, lease)
                result = run_in_child(
                    prepare(job), seconds=seconds, still_wanted=wanted, on_progress=on_progress
                )
            except Refused as refusal:
                cause = str(refusal)
                _conclude(job, lease, lambda: fail(job, cause))
            else:
                _conclude(job, lease, lambda: succeed(job, result))
        except Abandoned:
            if kept_for_small:
                lease.hand_over()
        except LeaseLost:
            pass
        except Exception as error:
            if (outage := outage_behind(error)) and not _fills_the_disk_alone(error):
                logger.warning("%s has to wait. %s (%r)", job, outage.message, error)
                # A job that fills the disk by itself must leave it free for most of the time.
                pause = min(max(SHORTEST_PAUSE, 2 * (time.monotonic() - started)), LONGEST_PAUSE)
                _once_database_answers(partial(lease.postpone, timedelta(seconds=pause)))
                return
            logger.exception("%s, attempt %d, did not finish", job, job.attempts)
            if lease.is_last:
                cause = GAVE_UP + _cause_of(error)
                job.refresh_from_db()  # without what `succeed` may have left on it
                _conclude(job, lease, lambda: fail(job, cause))
            else:
                lease.retry_later()


def _fills_the_disk_alone(error: Exception) -> bool:
    """The engine ran out of room on a disk that is half empty without its files."""
    if not isinstance(error, DiskFull):
        return False
    disk = shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR)
    return disk.free > disk.used


def _cause_of(error: Exception) -> str:
    if isinstance(error, DiskFull):
        return NO_ROOM
    if isinstance(error, Killed):
        return str(error)
    return FILE_MISSING if isinstance(error, FileMissing) else OWN_FAULT


def _renew(lease: Lease) -> bool:
    """Work goes on while the database is away, since nobody else can claim it meanwhile."""
    try:
        return lease.renew()
    except db.Error:
        db.connection.close()
        return True


def _once_database_answers(write: Callable[[], None]) -> None:
    """A worker has nothing else to do until then."""
    while True:
        try:
            return write()
        except db.Error as error:
            if not outage_behind(error):
                raise
            db.connection.close()
            time.sleep(0.5)


def _its_turn(job: AnyJob) -> bool:
    return isinstance(job, Evidence | RunResolution) or not must_wait(job)


def _conclude(job: AnyJob, lease: Lease, store: Callable[[], None]) -> None:
    with transaction.atomic():
        if _lock(job) and lease.finish():
            job.leased_until = job.due_at = None
            store()
            wake_next(job.robot)


def _lock(job: AnyJob) -> bool:
    """False if the robot has been deleted meanwhile."""
    try:
        job.robot = lock_robot(job.robot)
    except (WrongState, Robot.DoesNotExist):
        return False
    return True
