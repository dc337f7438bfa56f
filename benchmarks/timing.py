"""What a whole process costs."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

SCRAPEQC = Path(sys.executable).with_name("scrapeqc")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float | None = None
    peak_mib: float | None = None


def mebibytes(max_rss: int) -> float:
    return max_rss / (2**20 if sys.platform == "darwin" else 2**10)


def run_timed(command: Sequence[object], folder: Path | None = None) -> tuple[Cost, str]:
    """The cost and the output. A child's peak starts at its parent's, so callers stay small."""
    arguments = list(map(str, command))
    with TemporaryFile("w+") as output:
        started = time.perf_counter()
        with subprocess.Popen(arguments, stdout=output, cwd=folder) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    # 1 is a failed test or a missed target, unless the process said nothing.
    if (code := os.waitstatus_to_exitcode(status)) and (code != 1 or not text):
        raise SystemExit(f"{' '.join(arguments)} exited with {code}\n{text}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, mebibytes(usage.ru_maxrss)), text
