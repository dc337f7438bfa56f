"""The life of a job. Its row is the truth; the queue only wakes a worker, perhaps twice."""

from datetime import timedelta
from typing import Self, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone
from django_q.tasks import async_task

from apps.accounts.errors import WrongState
from apps.robots.models import Job, Robot

# Short, because a live worker keeps renewing it: a dead one holds up its robot for this long.
LEASE = timedelta(seconds=30)
WAKE_AGAIN_AFTER = timedelta(seconds=60)
RETRY_AFTER = timedelta(seconds=5)
MAX_ATTEMPTS = 5
SMALL = "small"

# By name, because the pipeline stands above the apps that ask for its work.
_TASKS = {
    "run": ("apps.pipeline.checking.check_run", "scans"),
    "training": ("apps.pipeline.training.run_training", "quick"),
    "evidence": ("apps.pipeline.gathering.gather_evidence", "scans"),
    "firedrill": ("apps.pipeline.drilling.run_fire_drill", "scans"),
    "runresolution": ("apps.pipeline.resolving.resolve_run", "entities"),
}
# Where to find the bytes that a job reads. A live run has only forks until it is assembled.
_SIZES = {
    "run": ("files__size", "forks__size"),
    "evidence": ("snapshot__run__files__size", "snapshot__previous__run__files__size"),
}

AnyJob = TypeVar("AnyJob", bound=Job)


def lock_robot(robot: Robot) -> Robot:
    """The robot as it is now. Until the transaction ends, other changes to it and its jobs wait."""
    locked = Robot.objects.select_for_update(no_key=True).filter(pk=robot.pk).first()
    if locked is None:
        raise WrongState("This robot has been deleted.")
    return locked


def submit(job: Job, locked_robot: Robot) -> None:
    """Save the job behind the robot's other jobs, and wake a worker for it."""
    locked_robot.last_turn += 1
    locked_robot.save(update_fields=["last_turn"])
    job.turn, job.attempts, job.leased_until = locked_robot.last_turn, 0, None
    job.due_at = timezone.now() + WAKE_AGAIN_AFTER
    job.save()
    wake(job)


def submit_again(job: Job) -> None:
    """Start the job afresh, in the turn that it had."""
    job.attempts, job.leased_until, job.due_at = 0, None, timezone.now() + WAKE_AGAIN_AFTER
    job.save(update_fields=["attempts", "leased_until", "due_at"])
    wake(job)


def wake(job: Job) -> None:
    """Call it inside a transaction, so that the task commits with the job."""
    task, cluster = _TASKS[job._meta.model_name or ""]
    async_task(task, job.pk, cluster=SMALL if _is_small(job) else cluster)


def _is_small(job: Job) -> bool:
    """Small runs have workers of their own, so that no number of huge ones holds them up."""
    if job.attempts:  # it may have been handed over for being slow
        return False
    row = type(job)._base_manager.filter(pk=job.pk)
    lookups = _SIZES.get(job._meta.model_name or "", ())
    sizes = [row.aggregate(size=Sum(lookup, default=0))["size"] for lookup in lookups]
    return bool(sizes) and max(sizes) <= settings.SCRAPEQC_SMALL_RUN_BYTES


def pending(jobs: QuerySet[AnyJob]) -> QuerySet[AnyJob]:
    return jobs.filter(due_at__isnull=False)


def unclaimed(jobs: QuerySet[AnyJob]) -> QuerySet[AnyJob]:
    return pending(jobs).filter(Q(leased_until=None) | Q(leased_until__lt=timezone.now()))


class Lease:
    """One worker's hold on a job. It is lost when another worker claims the job."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._held = type(job).objects.filter(
            pk=job.pk, turn=job.turn, attempts=job.attempts, leased_until__isnull=False
        )

    @classmethod
    def claim(cls, job: Job) -> Self | None:
        until = timezone.now() + LEASE
        same = type(job).objects.filter(pk=job.pk, turn=job.turn, attempts=job.attempts)
        if not unclaimed(same).update(leased_until=until, due_at=until, attempts=F("attempts") + 1):
            return None
        job.attempts += 1
        return cls(job)

    @property
    def exhausted(self) -> bool:
        """Earlier attempts all died without a word, so this one should only give up."""
        return self._job.attempts > MAX_ATTEMPTS

    @property
    def is_last(self) -> bool:
        return self._job.attempts >= MAX_ATTEMPTS

    def renew(self) -> bool:
        until = timezone.now() + LEASE
        return bool(self._held.update(leased_until=until, due_at=until))

    def retry_later(self) -> None:
        # It stays leased, or each other job of the robot would wake it before its time.
        until = timezone.now() + RETRY_AFTER * self._job.attempts
        self._held.update(leased_until=until, due_at=until)

    def postpone(self, pause: timedelta) -> None:
        """Try again after an outage, which is not the job's fault and costs it no attempt."""
        until = timezone.now() + pause
        self._held.update(leased_until=until, due_at=until, attempts=F("attempts") - 1)

    def hand_over(self) -> None:
        """Leave the job to the workers for large runs."""
        with transaction.atomic():
            if self._held.update(leased_until=None, due_at=timezone.now() + WAKE_AGAIN_AFTER):
                wake(self._job)

    def finish(self) -> bool:
        """Whether the job was still ours. Store its result only then, in the same transaction."""
        return bool(self._held.update(leased_until=None, due_at=None))
