"""Waiting for what the portal makes of a run."""

import time
from dataclasses import dataclass
from typing import Any

from scrapeqc.client.connection import Connection, PortalError

LONGEST_POLL = 5


@dataclass(frozen=True)
class Result:
    """`run` and `tests` are as the REST API gives them."""

    run: dict[str, Any]
    tests: list[dict[str, Any]]

    @property
    def status(self) -> str:
        return str(self.run["status"])

    @property
    def findings(self) -> list[str]:
        return [finding["message"] for finding in self.run["findings"]]

    @property
    def failed_tests(self) -> list[dict[str, Any]]:
        """Of rules alone: `status` is the Data QC verdict."""
        rules = [test for test in self.tests if test["rule"] != "data_qc"]
        return [test for test in rules if test["result"] == "failed" or test["broke"]]

    @property
    def passed(self) -> bool:
        return self.status == "OK" and not self.failed_tests


def wait_for(connection: Connection, run_id: int, timeout: float) -> Result:
    deadline, pause = time.monotonic() + timeout, 0.2
    while True:
        run = connection.get(f"runs/{run_id}/")
        if run["status"] not in ("RUNNING", "CHECKING"):
            if run["snapshot"]:
                return Result(run, connection.get(f"snapshots/{run['snapshot']}/")["tests"])
            if not _tests_will_follow(connection, run):
                return Result(run, [])
        if time.monotonic() >= deadline:
            raise PortalError(f"run {run_id} is stored, but has no result after {timeout:g} s")
        time.sleep(pause)
        pause = min(1.3 * pause, LONGEST_POLL)


def _tests_will_follow(connection: Connection, run: dict[str, Any]) -> bool:
    """A `duplicates` rule is tested after the verdict is out."""
    if run["mode"] != "normal" or run["status"] not in ("OK", "QC_FAIL"):
        return False
    return bool(connection.get(f"robots/{run['robot']}/")["delivery"])
