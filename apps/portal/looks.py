"""How a status is shown: a word and a shape, as well as a colour."""

from typing import NamedTuple

import scrapeqc
from apps.approvals.models import Snapshot, SnapshotTest, State
from apps.runs.models import Run, Status


class Look(NamedTuple):
    label: str
    tone: str
    icon: str


NO_RUNS = Look("No runs", "plain", "clock")
NOT_CHECKED = Look("Not checked", "plain", "dash")
BY_STATUS: dict[str, Look] = {
    Status.RUNNING: Look("RUNNING", "busy", "busy"),
    Status.CHECKING: Look("CHECKING", "busy", "busy"),
    Status.OK: Look("OK", "good", "check"),
    Status.QC_FAIL: Look("QC_FAIL", "bad", "cross"),
    Status.FAILED: Look("FAILED", "bad", "alert"),
    Status.DEFUNCT: Look("DEFUNCT", "warn", "clock"),
}
BY_STATE: dict[str, tuple[str, str]] = {
    State.WITH_DEVELOPER: ("warn", "sliders"),
    State.WITH_CUSTOMER: ("busy", "person"),
    State.REJECTED: ("bad", "cross"),
    State.REPLACED: ("plain", "dash"),
    State.DELIVERED: ("good", "check"),
    State.WITHDRAWN: ("bad", "alert"),
}
BY_RESULT = {
    "passed": Look("Passed", "good", "check"),
    "failed": Look("Failed", "bad", "cross"),
    "not_evaluated": Look("Not evaluated", "plain", "dash"),
}


def snapshot_look(snapshot: Snapshot) -> Look:
    return Look(snapshot.get_state_display(), *BY_STATE[snapshot.state])


def test_look(test: SnapshotTest | scrapeqc.Test) -> Look:
    return Look("Could not run", "bad", "alert") if test.broke else BY_RESULT[test.result]


def look(run: Run | None) -> Look:
    if not run:
        return NO_RUNS
    return NOT_CHECKED if run.status == Status.OK and not run.checked else BY_STATUS[run.status]


def cause(run: Run) -> str:
    """Why the run has its status, in one sentence."""
    if run.accepted and run.status == Status.OK:
        return f"Accepted as the new normal by {run.marked_by}"
    if run.snoozed and not run.marked_status:
        return "OK only because a finding is snoozed"
    if run.marked_status == run.status and (run.status == Status.OK or not run.first_finding):
        return f"Marked {run.status} by {run.marked_by}"
    if run.first_finding:
        more = run.finding_count - 1
        return run.first_finding + (f" (and {more:,} more)" if more > 0 else "")
    if run.status == Status.OK:
        return (
            "Inside every threshold" if run.checked else "There were no thresholds to judge it by"
        )
    return "It stopped reporting" if run.status == Status.DEFUNCT else "Not judged yet"


def result(check: scrapeqc.Check) -> Look:
    if check.ignored and check.outside:
        return Look("Outside, ignored", "warn", "dash")
    if check.ignored:
        return Look("Ignored", "plain", "dash")
    if check.failed:
        if check.value is not None and check.min is not None and check.value < check.min:
            return Look("Too low", "bad", "cross")
        if check.value is not None and check.max is not None and check.value > check.max:
            return Look("Too high", "bad", "cross")
        return Look("Failed", "bad", "cross")
    if check.value is None or (check.min is None and check.max is None):
        return NOT_CHECKED
    return Look("Passed", "good", "check")
