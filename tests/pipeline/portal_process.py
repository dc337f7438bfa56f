"""`manage.py` in a process of its own, as a user runs it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
from django.conf import settings

INHERITED = ("PATH", "HOME", "LANG", "TMPDIR")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def all_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


class Portal:
    def __init__(self, folder, **env):
        self.home, self.log = folder / "home", folder / "log"
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env |= {"SCRAPEQC_HOME": str(self.home), **env}
        self.command = [sys.executable, str(settings.BASE_DIR / "manage.py")]

    def manage(self, *arguments):
        return subprocess.run(
            [*self.command, *arguments], env=self.env, capture_output=True, text=True, timeout=120
        )

    @contextmanager
    def running(self, *arguments):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, *arguments, "--port=0"],
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.url = wait_for(self._announcement, seconds=300)["url"]
            yield self
        finally:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(30)
            print(self.log.read_text())

    def _announcement(self):
        assert self.process.poll() is None
        return re.search(r"is at (?P<url>\S+)/|The workers are running", self.log.read_text())

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, ending):
        """The supervised process whose last argument ends so."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if " ".join(child.cmdline()).endswith(ending):
                    return child
        return None
