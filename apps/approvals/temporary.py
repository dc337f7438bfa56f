"""Approval until a date: it covers the same test of later snapshots, if that is no worse."""

from __future__ import annotations

from django.utils import timezone

import scrapeqc
from apps.approvals.models import Decision, Result, Snapshot, SnapshotTest, State
from apps.runs.models import Run, Status


def carry_over(snapshot: Snapshot, tests: list[SnapshotTest]) -> None:
    """Give the unsaved tests the decisions that cover them."""
    standing = SnapshotTest.objects.filter(
        snapshot__robot=snapshot.robot,
        snapshot__state=State.DELIVERED,
        # Only what a person approved, so that the measure of "no worse" never drifts.
        snapshot__sent_at__isnull=False,
        decision=Decision.IGNORE_UNTIL,
        until__gte=timezone.now().date(),
    ).select_related("snapshot__run")
    for test in (test for test in tests if test.result == Result.FAILED):
        for earlier in standing:
            if earlier.definition == test.definition and _no_worse(test, snapshot.run, earlier):
                for name in ("decision", "decided_by", "decided_at", "reason", "until"):
                    setattr(test, name, getattr(earlier, name))
                test.explanation, test.explained_by = earlier.explanation, earlier.explained_by
                break


def _no_worse(test: SnapshotTest, run: Run, earlier: SnapshotTest) -> bool:
    if test.outcome and earlier.outcome:
        return test.outcome.no_worse_than(earlier.outcome)
    if not (test.verdict and earlier.verdict) or run.marked_status == Status.QC_FAIL:
        return False
    accepted = {check.metric: check for check in earlier.verdict.checks if check.failed}
    failed = [check for check in test.verdict.checks if check.failed]
    return (
        _causes(test.verdict) <= _causes(earlier.verdict)
        and run.damaged_records <= earlier.snapshot.run.damaged_records
        and all(_no_further_out(check, accepted.get(check.metric)) for check in failed)
    )


def _causes(verdict: scrapeqc.Verdict) -> set[tuple[str, str | None]]:
    return {(finding.kind, finding.field) for finding in verdict.findings}


def _no_further_out(check: scrapeqc.Check, accepted: scrapeqc.Check | None) -> bool:
    if accepted is None:
        return False
    if check.value is None or accepted.value is None:
        return check.value == accepted.value
    if check.min is not None and check.value < check.min:
        return check.value >= accepted.value
    return check.value <= accepted.value
