"""Running the engine in a child process, so that no file can take a worker down with it."""

import importlib
import json
import logging
import os
import pkgutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn, TypeVar, cast

import psutil
from django.conf import settings

import scrapeqc
from apps.accounts.outages import outage_behind
from apps.pipeline.serving.child import end_with_parent
from apps.runs.source import FileMissing
from scrapeqc.process import tune_for_one_job

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.05
RENEW_SECONDS = 5
SCRATCH_PREFIX = "engine-"
PROGRESS_FILE = "progress"
NOT_THE_ENGINE = ("scrapeqc.__main__", "scrapeqc.cli", "scrapeqc.scrapy")

_NO_ANSWER = object()

Result = TypeVar("Result")
OnProgress = Callable[..., None]


class Refused(Exception):
    """The data is unreadable or past a limit, so another attempt would end the same way."""


class Crashed(Exception):
    """The child failed for a reason that may pass."""


class Killed(Crashed):
    """A signal ended the child. The message can be shown to the user."""


class Abandoned(Exception):
    """The result is no longer wanted."""


@cache
def preload_engine() -> None:
    """Import what the engine would, once, so that each child starts at work.

    Importing opens no DuckDB connection and starts no thread: neither would survive the fork.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing numpy starts a thread for each core
    engine = pkgutil.walk_packages(scrapeqc.__path__, "scrapeqc.")
    for name in ["duckdb", "nanoarrow", "numpy", *(module.name for module in engine)]:
        if not name.startswith(NOT_THE_ENGINE):
            importlib.import_module(name)


def run_in_child(
    work: Callable[[Path], Result],
    *,
    seconds: float,
    still_wanted: Callable[[], bool],
    on_progress: OnProgress | None = None,
) -> Result:
    """Fork, and give what `work(scratch_directory)` returns. `work` must not use the database."""
    preload_engine()
    with tempfile.TemporaryDirectory(
        prefix=SCRATCH_PREFIX, dir=settings.FILE_UPLOAD_TEMP_DIR
    ) as scratch:
        receiver, sender = Pipe(duplex=False)
        pid = os.fork()
        if pid == 0:
            receiver.close()
            _be_the_child(work, Path(scratch), sender, seconds)
        sender.close()
        try:
            relay = partial(_relay_progress, Path(scratch), on_progress)
            _watch(psutil.Process(pid), receiver, seconds, still_wanted, relay)
            outcome = _receive(receiver)
        finally:
            receiver.close()
            os.kill(pid, signal.SIGKILL)
            _, status = os.waitpid(pid, 0)
    if outcome is _NO_ANSWER:
        raise _death(os.waitstatus_to_exitcode(status), seconds)
    if isinstance(outcome, Exception):
        raise outcome
    return cast("Result", outcome)


def report_progress(scratch: Path, *progress: int | str) -> None:
    """For the child to call. The worker passes it to `on_progress`."""
    draft = scratch / f"{PROGRESS_FILE}.draft"
    draft.write_text(json.dumps(progress))
    draft.replace(scratch / PROGRESS_FILE)


def _receive(receiver: Connection) -> object:
    try:
        return receiver.recv()
    except (EOFError, OSError):
        return _NO_ANSWER


def _death(exit_code: int, seconds: float) -> Exception:
    if exit_code == -signal.SIGALRM:
        return _out_of_time(seconds)
    if exit_code == -signal.SIGKILL:
        return Killed("The system killed the work, as it does when the machine is out of memory.")
    return Crashed(f"The engine's process ended with status {exit_code}, and no answer.")


def _relay_progress(scratch: Path, on_progress: OnProgress | None) -> None:
    if on_progress and (scratch / PROGRESS_FILE).exists():
        taken = (scratch / PROGRESS_FILE).replace(scratch / f"{PROGRESS_FILE}.taken")
        on_progress(*json.loads(taken.read_text()))


def _watch(
    child: psutil.Process,
    receiver: Connection,
    seconds: float,
    still_wanted: Callable[[], bool],
    relay: Callable[[], None],
) -> None:
    started = renewed = time.monotonic()
    while not receiver.poll(WATCH_SECONDS):
        relay()
        now = time.monotonic()
        if now - started > seconds:
            raise _out_of_time(seconds)
        # Resident memory, because DuckDB reserves far more address space than it touches.
        with suppress(psutil.NoSuchProcess):
            if child.memory_info().rss > settings.SCRAPEQC_CHECK_MEMORY_MB * 2**20:
                raise _out_of_memory()
        if now - renewed > RENEW_SECONDS:
            if not still_wanted():
                raise Abandoned
            renewed = now


def _be_the_child(
    work: Callable[[Path], object], scratch: Path, sender: Connection, seconds: float
) -> NoReturn:
    try:
        # If the worker is killed, nobody watches: Linux, or else the alarm, ends this process.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.alarm(int(seconds) + 10)
        end_with_parent()
        with suppress(OSError):  # Short of memory, Linux should kill this and not the database.
            Path("/proc/self/oom_score_adj").write_text("1000")
        tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
        tune_for_one_job()
        try:
            outcome = work(scratch)
        except Exception as error:
            outcome = _outcome_of(error)
        sender.send(outcome)
        sys.stderr.flush()
    finally:
        os._exit(0)  # with no clean-up, which would close the worker's database connection


def _outcome_of(error: Exception) -> Exception:
    """An error loses its causes on the way to the worker, so they are looked at here."""
    if outage := outage_behind(error):
        logger.warning("The engine met an outage: %r", error)
        return outage
    if isinstance(error, MemoryError):
        return _out_of_memory()
    if isinstance(error, scrapeqc.InputError):
        return Refused(str(error))
    return error if isinstance(error, FileMissing) else Crashed(traceback.format_exc())


def _out_of_time(seconds: float) -> Refused:
    return Refused(f"The work took longer than the time limit of {seconds:,g} seconds.")


def _out_of_memory() -> Refused:
    limit = settings.SCRAPEQC_CHECK_MEMORY_MB
    return Refused(f"The work needed more than the memory limit of {limit:,} MB.")
