"""Runs the clusters and the web server until it is told to stop."""

import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from apps.pipeline.serving.child import Child
from apps.pipeline.serving.cluster import Cluster, StuckLockError
from apps.pipeline.serving.leftovers import remove_leftovers
from apps.pipeline.serving.web import WebServer

TICK = 0.2
TIDY_EVERY = 60
# Under the ten seconds after which Docker kills. Work that is cut short is picked up again.
GRACE = 8
REGULAR_TASKS = {"quick": "apps.pipeline.sweeper.sweep", "webhooks": "apps.alerts.posting.post_due"}


class Supervisor:
    def __init__(self, scratch: Path) -> None:
        search_path = [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]
        self.env = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "SCRAPEQC_URL": settings.SCRAPEQC_URL,
        }
        self.scratch = scratch
        self.children: list[Child] = []
        self.stop_requests = 0

    def add_clusters(self) -> None:
        for queue in settings.SCRAPEQC_QUEUES:
            probe = REGULAR_TASKS.get(queue, "apps.pipeline.serving.cluster.do_nothing")
            self.children.append(Cluster(queue, probe, self.env, self.scratch))

    def add_web_server(self, listener: socket.socket, host_names: Sequence[str]) -> None:
        options = [
            f"--bind=fd://{listener.fileno()}",
            "--worker-class=gthread",
            f"--workers={self.env.get('WEB_CONCURRENCY') or 2}",
            "--threads=8",
            "--preload",
            "--no-control-socket",
            f"--graceful-timeout={GRACE - 3}",
            "--log-level=warning",
        ]
        allowed = ",".join([*settings.ALLOWED_HOSTS, *host_names])
        env = {**self.env, "SCRAPEQC_ALLOWED_HOSTS": allowed}
        arguments = ["-m", "gunicorn", *options, "config.wsgi"]
        self.children.insert(0, WebServer("web server", arguments, env, fds=[listener.fileno()]))

    def run(self, until: Callable[[], bool] = lambda: False) -> bool:
        """Keep every child running. False if it was a signal that ended this."""
        tidy_at = 0.0
        while not self.stop_requests:
            if until():
                return True
            self._tend()
            if time.monotonic() > tidy_at:
                remove_leftovers()
                tidy_at = time.monotonic() + TIDY_EVERY
            time.sleep(TICK)
        return False

    def _tend(self) -> None:
        try:
            for child in self.children:
                child.tend()
        except StuckLockError:
            for child in self.children:
                if isinstance(child, Cluster):
                    child.replace_unless_working()

    def request_stop(self, *_: object) -> None:
        self.stop_requests += 1

    def stop(self) -> None:
        """Let work in hand finish, unless that takes too long or a second signal comes."""
        for child in self.children:
            child.ask_to_stop()
        deadline = time.monotonic() + GRACE
        while any(child.running for child in self.children):
            if self.stop_requests > 1 or time.monotonic() > deadline:
                break
            time.sleep(TICK / 4)
        for child in self.children:
            child.kill()


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """A supervisor that heeds this process's signals, and leaves no child behind."""
    with tempfile.TemporaryDirectory(prefix="serve-", dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        supervisor = Supervisor(Path(scratch))
        signal.signal(signal.SIGINT, supervisor.request_stop)
        signal.signal(signal.SIGTERM, supervisor.request_stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, supervisor.request_stop)
        try:
            yield supervisor
        finally:
            supervisor.stop()
