"""What a run does to snapshots: making one, or calling one back. The robot is locked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.validation import storable
from apps.approvals import decisions, temporary
from apps.approvals.access import latest_delivery, snapshot_of, tests_of
from apps.approvals.models import (
    DATA_QC,
    UNDECIDED,
    DeliveredAs,
    Evidence,
    Result,
    Snapshot,
    SnapshotTest,
    State,
)
from apps.approvals.moves import move, replace, replace_older, run_order
from apps.approvals.rule_changes import unagreed_changes
from apps.approvals.rules import current_version, lost_baseline
from apps.approvals.setting_changes import describe_setting_changes, settings_under
from apps.approvals.workflow import Action
from apps.robots import jobs
from apps.runs.models import Mode, Run, Status

MAX_FINDINGS = 5


def wants_snapshot(run: Run) -> bool:
    """Checking again never repeats a delivery. It revives a replaced snapshot only if what
    replaced it has been withdrawn."""
    if run.mode != Mode.NORMAL:
        return False
    earlier = snapshot_of(run)
    if earlier is None:
        return run.robot.delivery
    if earlier.state != State.REPLACED:
        return earlier.state in UNDECIDED
    last = earlier
    while last.state == State.REPLACED and last.replaced_by:
        last = last.replaced_by
    delivery = latest_delivery(run.robot)
    overtaken = delivery is not None and run_order(delivery) > run_order(earlier)
    return last.state == State.WITHDRAWN and not overtaken


def make_snapshot(
    run: Run, verdict: scrapeqc.Verdict, outcomes: list[scrapeqc.Test], previous_id: int | None
) -> None:
    """Call it in the transaction that stores the verdict."""
    if not wants_snapshot(run):
        return
    version = current_version(run.robot)
    pairs = zip(version.document["rules"], outcomes, strict=True)
    tests = [*(as_row(rule, test) for rule, test in pairs), _data_qc(run, verdict)]
    earlier = snapshot_of(run)
    robot_settings = settings_under(version.document, run)
    if earlier and earlier.state in UNDECIDED:
        read_alike = (earlier.rows, earlier.robot_settings) == (run.rows, robot_settings)
        if read_alike and _essence(list(tests_of(earlier))) == _essence(tests):
            return
        move(Actor.system(), Action.REPLACE, earlier, "The run was checked again.")
    snapshot = Snapshot(
        organization=run.organization,
        robot=run.robot,
        run=run,
        finished_at=run.finished_at,
        rows=run.rows or 0,
        tables=[storable(table.name or "") for table in run.profile.tables] if run.profile else [],
        records_at=run.records_at,
        rules_document=version.document,
        rules_version=version.number,
        robot_settings=robot_settings,
        previous_id=previous_id,
    )
    snapshot.approval_reasons = _approval_reasons(snapshot)
    snapshot.save()
    temporary.carry_over(snapshot, tests)
    for position, test in enumerate(tests):
        test.organization, test.snapshot, test.position = run.organization, snapshot, position
    SnapshotTest.objects.bulk_create(tests)
    if earlier:
        Snapshot.objects.filter(pk=earlier.pk).update(replaced_by=snapshot)
    jobs.submit(
        Evidence(organization=run.organization, robot=run.robot, snapshot=snapshot), run.robot
    )
    _route(snapshot, tests)
    replace_older(snapshot, (State.WITH_DEVELOPER, State.REJECTED))


def call_back(actor: Actor, run: Run) -> None:
    """The run was marked QC_FAIL, or has become unreadable. A delivery stays as it is."""
    snapshot = snapshot_of(run)
    if snapshot is None or snapshot.state not in UNDECIDED:
        return
    test = tests_of(snapshot).get(rule=DATA_QC)
    text = f"{actor.label} marked the run QC_FAIL."
    if run.status == Status.FAILED:
        text = f"The run could not be checked again: {run.first_finding}"
    if test.result != Result.FAILED:
        test.result, test.message = Result.FAILED, text
    elif snapshot.state == State.WITH_DEVELOPER and not test.decision:
        return
    decisions.clear(test)
    test.explanation = test.explained_by = ""
    test.save()
    move(actor, Action.RETURN, snapshot, text)


def as_row(definition: dict[str, Any], test: scrapeqc.Test) -> SnapshotTest:
    same = ("rule", "result", "broke", "threshold", "achieved", "passing_threshold", "checked")
    texts = ("field", "table", "description", "unit", "message")
    return SnapshotTest(
        definition=definition,
        failed=test.failed,
        stored=test.to_json(),
        **{name: getattr(test, name) for name in same},
        **{name: storable(getattr(test, name) or "") for name in texts},
    )


def _data_qc(run: Run, verdict: scrapeqc.Verdict) -> SnapshotTest:
    if verdict.status == Status.QC_FAIL:
        found = (finding.message.rstrip(".") for finding in verdict.findings[:MAX_FINDINGS])
        result, message = Result.FAILED, "; ".join(found) + "."
    elif run.marked_status == Status.QC_FAIL:
        result, message = Result.FAILED, f"{run.marked_by} marked the run QC_FAIL."
    elif verdict.checked:
        result, message = Result.PASSED, "The run is inside all its thresholds."
    elif run.organization.data_qc_enabled:
        result, message = Result.NOT_EVALUATED, "The robot is not trained."
    else:
        result, message = Result.NOT_EVALUATED, "Data QC is switched off for this organization."
    return SnapshotTest(
        rule=DATA_QC,
        description="The run looks like the robot's good runs (Data QC).",
        result=result,
        message=storable(message),
        stored=verdict.to_json(),
    )


def _essence(tests: Sequence[SnapshotTest]) -> list[tuple[object, ...]]:
    return [(t.definition, t.result, t.broke, t.achieved, t.checked, t.failed) for t in tests]


def _approval_reasons(snapshot: Snapshot) -> list[str]:
    robot = snapshot.robot
    reasons = ["This robot is set to ask for approval."] if robot.ask_approval else []
    if lost := lost_baseline(snapshot.run, snapshot.rules):
        reasons.append(f"It could not be compared with an earlier delivery. {lost.removal_notice}")
    shown = robot.snapshots.exclude(sent_at=None, delivered_at=None)
    if shown.filter(run=snapshot.run).exists():
        reasons.append(
            "The customer was already asked about this run, before it was checked again."
        )
    # With no delivery to go by, the terms are those that the customer was first shown.
    if agreed := latest_delivery(robot) or shown.last():
        numbers = (agreed.rules_version, snapshot.rules_version)
        versions = robot.rule_versions.filter(number__range=numbers).order_by("number")
        reasons += unagreed_changes(versions)
        reasons += describe_setting_changes(agreed.robot_settings, snapshot.robot_settings)
        if robot.qc_turned_off_at and robot.qc_turned_off_at > agreed.created_at:
            reasons.append(f"Data QC was turned off on {robot.qc_turned_off_at:%d %b %Y}.")
    return reasons


def _route(snapshot: Snapshot, tests: Sequence[SnapshotTest]) -> None:
    system, failed = Actor.system(), [test for test in tests if test.blocking]
    held = snapshot.rows == 0 or any(test.open for test in failed)
    if (held or snapshot.approval_reasons) and (newer := _overtaken_by(snapshot, held=held)):
        replace(snapshot, newer)
    elif held:
        text = (
            f"{len(failed)} of {len(tests)} tests failed."
            if snapshot.rows
            else "It has no records."
        )
        move(system, Action.HOLD, snapshot, text)
    elif snapshot.approval_reasons:
        text = " ".join(["It needs approval.", *snapshot.approval_reasons])
        move(system, Action.ASK, snapshot, text)
    elif failed:
        text = "Each failed test is approved temporarily, and is no worse than it was then."
        move(system, Action.PASS, snapshot, text, DeliveredAs.TEMPORARILY)
    else:
        move(system, Action.PASS, snapshot, "All tests passed.", DeliveredAs.PASSED)


def _overtaken_by(snapshot: Snapshot, *, held: bool) -> Snapshot | None:
    """For a run that arrives late: the snapshot that would have replaced it."""
    states = [State.DELIVERED, *(UNDECIDED if held else ())]
    newest = snapshot.robot.snapshots.filter(state__in=states).first()
    late = newest and snapshot.robot.replace_snapshots and run_order(newest) > run_order(snapshot)
    return newest if late else None
