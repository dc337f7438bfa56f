"""Which workers are alive. It is kept in the database, so that any machine can tell."""

import time
import uuid
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now

from apps.operations.models import Heartbeat

BEAT_EVERY = 10.0
DEAD_AFTER = timedelta(seconds=60)


class Heart:
    """One cluster's row. Its times are the database's, as the machines' clocks may differ."""

    def __init__(self, queue: str) -> None:
        self.id, self.queue = uuid.uuid4(), queue
        self.next_at = 0.0

    def beat(self) -> None:
        """Call this whenever the cluster is seen to work."""
        if time.monotonic() < self.next_at:
            return
        if not Heartbeat.objects.filter(pk=self.id).update(seen_at=Now()):
            Heartbeat.objects.filter(seen_at__lt=Now() - DEAD_AFTER).delete()
            Heartbeat.objects.create(pk=self.id, queue=self.queue, seen_at=Now())
        self.next_at = time.monotonic() + BEAT_EVERY


def clusters_alive() -> dict[str, int]:
    recent = Heartbeat.objects.filter(seen_at__gte=Now() - DEAD_AFTER)
    alive = Counter(recent.values_list("queue", flat=True))
    return {queue: alive[queue] for queue in settings.SCRAPEQC_QUEUES}
