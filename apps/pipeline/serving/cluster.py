"""A supervised django-q2 cluster, which is sent a task every few seconds and must get it done."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Mapping
from pathlib import Path

import psutil
from django import db
from django.db import transaction
from django_q.tasks import async_task

from apps.operations.heartbeats import Heart
from apps.pipeline.serving.child import Child
from apps.pipeline.serving.probes import Probes
from apps.pipeline.serving.pulse import Pulse

logger = logging.getLogger(__name__)

PROBE_EVERY = 2.0
WEDGED_AFTER = 20.0
LONGEST_LOADING = 300.0


class StuckLockError(Exception):
    """SQLite's one write lock was not given up in time. A frozen worker may hold it."""


def do_nothing() -> None:
    """The probe of a cluster that has no regular task."""


class Cluster(Child):
    def __init__(self, queue: str, probe: str, env: Mapping[str, str], scratch: Path) -> None:
        self.pulse = Pulse(scratch / queue)
        self.probes = Probes()
        options = [f"--probes={self.probes.list_key}", "--pulse", str(self.pulse.folder)]
        super().__init__(
            f"{queue} cluster",
            ["-m", "django", "workers", *options],
            {**env, "Q_CLUSTER_NAME": queue},
        )
        self.heart = Heart(queue)
        self.probe = probe
        self.probed_at = 0.0
        self.sent_at = 0.0
        self.alive_at = 0.0

    def start(self) -> None:
        shutil.rmtree(self.pulse.folder, ignore_errors=True)
        super().start()

    def tend(self) -> None:
        super().tend()
        now = time.monotonic()
        if not self.running or now - self.probed_at < PROBE_EVERY:
            return
        self.probed_at = now
        try:
            self._probe(now)
        except db.Error as error:
            logger.warning("The database does not answer: %s", error)
            db.connections.close_all()
            if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StuckLockError from error
            # No cluster can work without the database, so this says nothing about ours.
            self.alive_at = now

    def replace_unless_working(self) -> None:
        if self.running and not self.pulse.has_task():
            self.replace("may be holding the database's lock")

    def _probe(self, now: float) -> None:
        if works := self.pulse.beats():
            self.heart.beat()
        # A probe from before the last start may be locked by a cluster that no longer exists.
        if self.sent_at < self.started_at:
            self.probes.clear()
        if not self.probes.unanswered().exists():
            with transaction.atomic():
                async_task(self.probe, broker=self.probes, save=False, ack_failure=True)
            self.alive_at = self.sent_at = time.monotonic()
        elif works or self._is_loading(now):
            self.alive_at = now
        elif now - self.alive_at > WEDGED_AFTER:
            self.replace(f"has done no work for {WEDGED_AFTER:.0f} seconds")

    def _is_loading(self, now: float) -> bool:
        """It has not forked yet. On a busy machine, starting it again would never get further."""
        if self.process is None or now - self.started_at > LONGEST_LOADING:
            return False
        return not psutil.Process(self.process.pid).children()
