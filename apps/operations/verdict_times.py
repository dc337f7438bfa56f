"""A histogram of the time from a run's arrival to its first verdict, shared by all machines."""

import sys
from itertools import accumulate

from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from apps.operations.models import VerdictTimes
from apps.runs.models import Run

BEYOND = sys.float_info.max
BUCKETS = (0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0, BEYOND)


def time_verdict(run: Run) -> None:
    # `finished_at` will not do: the robot may give any time that it likes.
    arrived = run.forks.aggregate(last=Max("heard_at"))["last"] if run.live else run.created_at
    seconds = max(0.0, (timezone.now() - arrived).total_seconds())
    # Afterwards, so that no two verdicts wait for each other's lock on a bucket.
    transaction.on_commit(lambda: _count(seconds), robust=True)


def _count(seconds: float) -> None:
    up_to = next(bound for bound in BUCKETS if seconds <= bound)
    VerdictTimes.objects.get_or_create(up_to=up_to)
    bucket = VerdictTimes.objects.filter(up_to=up_to)
    bucket.update(verdicts=F("verdicts") + 1, seconds=F("seconds") + seconds)


def histogram() -> tuple[list[tuple[str, float]], float]:
    """Prometheus's cumulative buckets, and the sum of all times."""
    rows = list(VerdictTimes.objects.all())
    verdicts = {row.up_to: row.verdicts for row in rows}
    labels = ["+Inf" if bound == BEYOND else str(bound) for bound in BUCKETS]
    counts = accumulate(verdicts.get(bound, 0) for bound in BUCKETS)
    return list(zip(labels, counts, strict=True)), sum(row.seconds for row in rows)
