"""Runs the web server and both clusters until it is told to stop."""

import os
import signal
import socket
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from django.conf import settings

from apps.pipeline.serving.child import Child
from apps.pipeline.serving.cluster import Cluster

TICK = 0.2
# Under the ten seconds after which Docker kills. Work that is cut short is picked up again.
GRACE = 8


def supervise(listener: socket.socket, host_names: Sequence[str]) -> None:
    signals: list[int] = []
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop_signal != signal.SIGHUP or signal.getsignal(stop_signal) != signal.SIG_IGN:  # nohup
            signal.signal(stop_signal, lambda number, _: signals.append(number))

    env = _environment(host_names)
    with tempfile.TemporaryDirectory(prefix="scrapeqc-serve-") as scratch:
        children = [
            _web_server(listener, env),
            Cluster("quick", "apps.pipeline.sweeper.sweep", env, Path(scratch)),
            Cluster("scans", "apps.pipeline.serving.cluster.do_nothing", env, Path(scratch)),
        ]
        try:
            while not signals:
                for child in children:
                    child.tend()
                time.sleep(TICK)
        finally:
            _stop(children, signals)


def _environment(host_names: Sequence[str]) -> dict[str, str]:
    search_path = [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "SCRAPEQC_URL": settings.SCRAPEQC_URL,
        "SCRAPEQC_ALLOWED_HOSTS": ",".join([*settings.ALLOWED_HOSTS, *host_names]),
    }


def _web_server(listener: socket.socket, env: Mapping[str, str]) -> Child:
    options = [
        f"--bind=fd://{listener.fileno()}",
        "--worker-class=gthread",
        f"--workers={env.get('WEB_CONCURRENCY') or 2}",
        "--threads=8",
        "--preload",
        "--no-control-socket",
        f"--graceful-timeout={GRACE - 3}",
        "--log-level=warning",
    ]
    arguments = ["-m", "gunicorn", *options, "config.wsgi"]
    return Child("web server", arguments, env, fds=[listener.fileno()])


def _stop(children: Sequence[Child], signals: Sequence[int]) -> None:
    """Let work in hand finish, unless that takes too long or a second signal comes."""
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + GRACE
    while any(c.running for c in children) and len(signals) < 2 and time.monotonic() < deadline:
        time.sleep(TICK / 4)
    for child in children:
        child.kill()
