"""One supervised program, with every process that it starts."""

import contextlib
import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

logger = logging.getLogger(__name__)

STEADY_AFTER = 30.0
LONGEST_PAUSE = 30.0
PR_SET_PDEATHSIG = 1


class Child:
    def __init__(
        self, name: str, arguments: Sequence[str], env: Mapping[str, str], fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self.arguments = arguments
        self.env = env
        self.fds = fds
        self.process: subprocess.Popen[bytes] | None = None
        self.started_at = 0.0
        self.start_at = 0.0
        self.pause = 0.0

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def tend(self) -> None:
        """Start the program if it is due, and replace it if it has died."""
        if self.process is None:
            if time.monotonic() >= self.start_at:
                self.start()
        elif not self.running:
            self.replace(f"ended with status {self.process.returncode}")

    def start(self) -> None:
        # Its own session keeps Ctrl-C from it: a cluster whose processes all get a signal hangs.
        self.process = subprocess.Popen(
            [sys.executable, "-P", *self.arguments],
            env=self.env,
            pass_fds=self.fds,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=end_with_parent,
        )
        self.started_at = time.monotonic()

    def replace(self, reason: str) -> None:
        logger.warning("The %s %s; starting it again.", self.name, reason)
        self.kill()
        now = time.monotonic()
        if now - self.started_at > STEADY_AFTER:
            self.pause = 0.0
        self.start_at = now + self.pause
        self.pause = min(max(1.0, self.pause * 2), LONGEST_PAUSE)

    def ask_to_stop(self) -> None:
        if self.process is not None:
            self.process.terminate()

    def kill(self) -> None:
        if self.process is None:
            return
        # macOS answers PermissionError for a group in which only zombies are left.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process = None


def end_with_parent() -> None:
    """Have Linux stop the child even if its parent is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
