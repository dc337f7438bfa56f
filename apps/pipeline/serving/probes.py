"""Each cluster's private queue of probes.

On the shared queue, another machine's cluster could answer for a wedged one, or hold a healthy
one's probe behind a long scan.
"""

import time
import uuid
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

PREFIX = "probe-"
LOOK_EVERY = 0.2
ABANDONED_AFTER = timedelta(hours=1)


class Probes(ORM):  # type: ignore[misc]
    """The supervisor's end. django-q2 deletes a task's row once the task is done."""

    def __init__(self) -> None:
        super().__init__(f"{PREFIX}{uuid.uuid4().hex}")

    def unanswered(self) -> QuerySet[OrmQ]:
        rows: QuerySet[OrmQ] = OrmQ.objects.filter(key=self.list_key)
        return rows

    def clear(self) -> None:
        """Ours, and those that supervisors left behind when they ended."""
        self.unanswered().delete()
        long_ago = timezone.now() - ABANDONED_AFTER
        OrmQ.objects.filter(key__startswith=PREFIX, lock__lt=long_ago).delete()


class WorkAndProbes(ORM):  # type: ignore[misc]
    """The cluster's end: the queue that it shares with other machines, and its own probes."""

    def __init__(self, probes: str) -> None:
        super().__init__(Conf.CLUSTER_NAME)
        self.probes = ORM(probes)
        self.look_at = 0.0

    def dequeue(self) -> object:
        if time.monotonic() >= self.look_at:
            self.look_at = time.monotonic() + LOOK_EVERY
            if self.probes.queue_size():
                return self.probes.dequeue()
        return super().dequeue()
