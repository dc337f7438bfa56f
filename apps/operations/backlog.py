"""The work that waits for a worker, across all organizations."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.apps import apps
from django.conf import settings
from django.utils import timezone
from django_q.models import OrmQ

from apps.operations.models import BacklogSample
from apps.robots.jobs import pending, unclaimed
from apps.robots.models import Job

GROWING_MINUTES = 10
# A backlog that has crept up to fewer jobs than this is no cause for alarm.
GROWING_JOBS = 100
# Each machine has one probe in a queue, so this many tasks reach past them.
TASKS_READ = 100


def jobs_waiting() -> dict[str, int]:
    return {
        str(model._meta.model_name): unclaimed(model._base_manager.all()).count()
        for model in _job_models()
    }


def any_postponed() -> bool:
    """A job that met an outage keeps its lease and gets its attempt back, so it is in no queue."""
    return any(
        pending(model._base_manager.filter(attempts=0, leased_until__isnull=False)).exists()
        for model in _job_models()
    )


def _job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def longest_waits() -> dict[str, float]:
    """For each queue, the seconds since its oldest waiting work was put there."""
    now = timezone.now()
    queues = settings.SCRAPEQC_QUEUES
    return {queue: (now - _waiting_since(queue, now)).total_seconds() for queue in queues}


def _waiting_since(queue: str, now: datetime) -> datetime:
    # A task's `lock` is when it was queued, until a cluster takes it and moves that ahead.
    oldest = OrmQ.objects.filter(key=queue, lock__lte=now).order_by("lock")[:TASKS_READ]
    # Only work has arguments. A supervisor's probe may rightly wait behind one long scan.
    return next((row.lock for row in oldest if row.task.get("args")), now)


def sample_backlog() -> None:
    """Call this at least once a minute."""
    minute = timezone.now().replace(second=0, microsecond=0)
    if not BacklogSample.objects.filter(minute=minute).exists():
        sample = BacklogSample(minute=minute, jobs=sum(jobs_waiting().values()))
        BacklogSample.objects.bulk_create([sample], ignore_conflicts=True)
        BacklogSample.objects.filter(minute__lt=minute - timedelta(hours=1)).delete()


def keeps_growing() -> bool:
    """Whether it grew in each half of the last minutes. One burst, or a brief dip, is no trend."""
    since = timezone.now() - timedelta(minutes=GROWING_MINUTES + 1)
    samples = BacklogSample.objects.filter(minute__gt=since).order_by("minute")
    sizes = list(samples.values_list("jobs", flat=True))
    if len(sizes) < GROWING_MINUTES or sizes[-1] < GROWING_JOBS:
        return False
    return all(a < b for a, b in pairwise([sizes[0], sizes[len(sizes) // 2], sizes[-1]]))
