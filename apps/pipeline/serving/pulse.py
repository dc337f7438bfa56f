"""How a cluster's workers show their supervisor that they work: one file for each busy worker.

django-q2 replaces a dead worker, but one that died holding the queue's lock leaves a cluster that
looks healthy and does nothing. Its own status cannot tell that from a long scan; these files can.
"""

import os
from contextlib import suppress
from pathlib import Path

from django_q.signals import post_execute_in_worker, pre_execute


class Pulse:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.last_change = 0

    def report_from_workers(self) -> None:
        """Call this in the cluster, before it forks."""
        pre_execute.connect(self.task_began, weak=False)
        post_execute_in_worker.connect(self.task_ended, weak=False)

    def task_began(self, **_: object) -> None:
        with suppress(OSError):  # a full disk must not kill the worker
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / str(os.getpid())).touch()

    def task_ended(self, **_: object) -> None:
        (self.folder / str(os.getpid())).unlink(missing_ok=True)

    def has_task(self) -> bool:
        return self.folder.exists() and any(map(_is_busy, self.folder.iterdir()))

    def beats(self) -> bool:
        """Whether a task is under way, or has begun or ended since the last call."""
        if not self.folder.exists():
            return False
        busy = self.has_task()
        before, self.last_change = self.last_change, self.folder.stat().st_mtime_ns
        return busy or before != self.last_change


def _is_busy(mark: Path) -> bool:
    try:
        os.kill(int(mark.name), 0)
    except (ProcessLookupError, PermissionError):
        mark.unlink(missing_ok=True)
        return False
    return True
