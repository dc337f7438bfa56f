"""Whether the whole portal can do its work. The causes are public, so they hold no figures."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from django import db
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.operations.backlog import any_postponed, keeps_growing, longest_waits
from apps.operations.heartbeats import clusters_alive

logger = logging.getLogger(__name__)

FRESH_FOR = 5.0
PATIENCE = 3.0


class Check:
    """Looks at one service, in a thread, and shares the answer among all who ask.

    However often it is asked and however the service hangs, a process has one look under way.
    """

    def __init__(self, service: str, find_problems: Callable[[], list[str]]) -> None:
        self.silent = f"the {service} does not answer"
        self.find_problems = find_problems
        self.thread = ThreadPoolExecutor(1)
        self.lock = threading.Lock()
        self.look: Future[list[str]] | None = None
        self.began_at = self.ended_at = 0.0

    def refresh(self) -> Future[list[str]]:
        with self.lock:
            now = time.monotonic()
            if self.look is None or (self.look.done() and now - self.ended_at > FRESH_FOR):
                self.began_at, self.look = now, self.thread.submit(self._look)
            return self.look

    def problems(self, look: Future[list[str]]) -> list[str]:
        try:
            return look.result(max(0.0, self.began_at + PATIENCE - time.monotonic()))
        except TimeoutError:
            return [self.silent]

    def _look(self) -> list[str]:
        try:
            return self.find_problems()
        except Exception as error:  # each database driver and storage has errors of its own
            logger.warning("Not ready, as %s: %s", self.silent, error)
            return [self.silent]
        finally:
            self.ended_at = time.monotonic()
            db.connections.close_all()


def problems_with_work() -> list[str]:
    limit = settings.SCRAPEQC_READY_WAIT_SECONDS
    dead = [queue for queue, alive in clusters_alive().items() if not alive]
    slow = [queue for queue, seconds in longest_waits().items() if seconds > limit]
    return [
        *(f"no {queue} worker is alive" for queue in dead),
        *(f"work has waited too long in the {queue} queue" for queue in slow),
        *(["the queue keeps growing"] if keeps_growing() else []),
        *(["a worker has met an outage or a full disk"] if any_postponed() else []),
    ]


def _try_storage() -> list[str]:
    # A write, since a full disk and a missing bucket both answer a question about a file.
    name = default_storage.save(f"readyz-{uuid.uuid4().hex}", ContentFile(b"ok"))
    default_storage.delete(name)
    return []


CHECKS = [Check("database", problems_with_work), Check("storage", _try_storage)]


def problems() -> list[str]:
    looks = [(check, check.refresh()) for check in CHECKS]
    return [problem for check, look in looks for problem in check.problems(look)]
