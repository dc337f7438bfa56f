"""What the portal adds, from the last byte of an upload to its verdict, on a real `serve`.

    python -m benchmarks.portal [--only small large fair] [--file LARGE.jsonl]

small: 1,000 records, on a robot with 30 runs behind its thresholds and ten rules
large: a million records, beside `scrapeqc check` on the same file
fair:  a small run while another organization has three large ones to be checked
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from statistics import median
from typing import Any

import scrapeqc
from benchmarks.listings import write_listings
from benchmarks.rules import RULES
from benchmarks.serving import MANAGE, Connection, portal, wait_for
from benchmarks.timing import SCRAPEQC, run_timed

MUST, GOAL, MOST_RATIO = 1.5, 0.5, 1.3
TRAINING_RUNS, TIMED_RUNS, LARGE_TURNS, LARGE_AT_ONCE = 30, 5, 3, 3
# Each look at a run costs the portal 10 ms of the CPU that is checking it.
POLL_SECONDS, LARGE_POLL_SECONDS = 0.02, 0.1


class Organization:
    def __init__(self, port: int, key: str) -> None:
        self.port, self.key = port, key

    def call(self, path: str, body: object = None, method: str = "POST") -> Any:
        link = Connection(self.port, self.key)
        content = None if body is None else json.dumps(body)
        link.http.request(method if content else "GET", f"/api/v1/{path}", content, link.headers)
        return json.loads(link.answer())

    def upload(self, robot: str, path: Path) -> tuple[int, float]:
        """The run, and when its last byte was sent."""
        link, boundary = Connection(self.port, self.key), uuid.uuid4().hex
        part = f'Content-Disposition: form-data; name="file"; filename="{path.name}"'
        head, tail = f"--{boundary}\r\n{part}\r\n\r\n".encode(), f"\r\n--{boundary}--\r\n".encode()
        headers = link.headers | {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(head) + path.stat().st_size + len(tail)),
            "Idempotency-Key": boundary,
        }
        link.http.request("POST", f"/api/v1/robots/{robot}/runs/", head, headers)
        with path.open("rb") as file:
            link.http.sock.sendfile(file)
        link.http.send(tail)
        sent = time.perf_counter()
        return json.loads(link.answer())["id"], sent

    def wait(self, run: int, sent: float, poll: float = POLL_SECONDS) -> float:
        while (status := self.call(f"runs/{run}/")["status"]) == "CHECKING":
            time.sleep(poll)
        if status == "FAILED":
            raise SystemExit(f"Run {run} could not be checked.")
        return time.perf_counter() - sent

    def time(self, robot: str, path: Path, poll: float = POLL_SECONDS) -> float:
        return self.wait(*self.upload(robot, path), poll)


def report(label: str, seconds: list[float]) -> float:
    each = " ".join(f"{one:.2f}" for one in seconds)
    print(f"{label}: {median(seconds):.2f} s ({each}); load {os.getloadavg()[0]:.1f}", flush=True)
    return median(seconds)


def small(ours: Organization, folder: Path) -> bool:
    days = (write_listings(folder / f"{day}.jsonl", 1000, day=day) for day in range(100))
    ours.call("robots/", {"slug": "shop"})
    for upload in [ours.upload("shop", next(days)) for _ in range(TRAINING_RUNS)]:
        ours.wait(*upload)
    ours.call("robots/shop/train/", {})
    ours.call("robots/shop/", {"delivery": True}, "PATCH")
    ours.call("robots/shop/rules/", scrapeqc.parse_rules(RULES).to_dict(), "PUT")
    run, sent = ours.upload("shop", next(days))
    ours.wait(run, sent)
    wait_for(lambda: (found := ours.call(f"runs/{run}/"))["checked"] and found["snapshot"])
    medians = []
    for label, pause in (("1,000 records, at rest", 1.2), ("1,000 records, back to back", 0)):
        seconds = []
        for path in [next(days) for _ in range(TIMED_RUNS)]:
            time.sleep(pause)
            seconds.append(ours.time("shop", path))
        medians.append(report(label, seconds))
    print(f"must {MUST} s, goal {GOAL} s")
    return max(medians) <= MUST


def large(ours: Organization, file: Path) -> bool:
    ours.call("robots/", {"slug": "large"})
    command = [SCRAPEQC, "check", file]
    turns = [
        (ours.time("large", file, LARGE_POLL_SECONDS), run_timed(command)[0].seconds)
        for _ in range(LARGE_TURNS)
    ]
    through_portal, alone = map(list, zip(*turns, strict=True))
    ratio = report("Large run", through_portal) / report("scrapeqc check", alone)
    print(f"{ratio:.2f} times, at most {MOST_RATIO}")
    return ratio <= MOST_RATIO


def fair(ours: Organization, folder: Path, file: Path) -> bool:
    env = {"SCRAPEQC_HOME": str(folder / "home")}
    bootstrap = [*MANAGE, "bootstrap", "--org", "other", "--email", "other@example.com"]
    key = subprocess.check_output(bootstrap, env=env, text=True).split()[-1]
    theirs = Organization(ours.port, key)
    path = write_listings(folder / "small.jsonl", 1000)
    ours.call("robots/", {"slug": "small"})
    theirs.call("robots/", {"slug": "huge"})
    runs = [theirs.upload("huge", file) for _ in range(LARGE_AT_ONCE)]
    seconds = report("1,000 records beside large runs", [ours.time("small", path)])
    waiting = sum(theirs.call(f"runs/{run}/")["status"] == "CHECKING" for run, _ in runs)
    print(f"{waiting} of {LARGE_AT_ONCE} large runs were still being checked")
    return seconds <= MUST and waiting > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["small", "large", "fair"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--file", type=Path, help="the large run; by default it is generated")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, portal(folder := Path(name), "") as address:
        ours, passed = Organization(*address), []
        if "small" in options.only:
            passed.append(small(ours, folder))
        if options.only != ["small"]:
            file = options.file or write_listings(folder / "large.jsonl", 1_000_000)
            if "large" in options.only:
                passed.append(large(ours, file))
            if "fair" in options.only:
                passed.append(fair(ours, folder, file))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
