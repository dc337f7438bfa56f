"""What people do to a snapshot. `revision` is the one that they were looking at, if any."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from apps.accounts.access import one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.approvals import decisions
from apps.approvals.access import tests_of
from apps.approvals.models import Decision, DeliveredAs, Snapshot, SnapshotTest
from apps.approvals.moves import acting, move, written
from apps.approvals.rule_changes import amount
from apps.approvals.workflow import Action

LONGEST_UNTIL = timedelta(days=366)
# These measure one run against another, so what was achieved says nothing of the next.
ONLY_IGNORED = ("size_change", "stability")


class Planned(NamedTuple):
    """What Approve does with one open test. `threshold` is None where the rule stays."""

    test: SnapshotTest
    decision: Decision
    threshold: float | None
    text: str


def override(
    *,
    actor: Actor,
    snapshot: Snapshot,
    explanations: Mapping[Any, str],
    note: str = "",
    revision: int | None = None,
) -> Snapshot:
    """Explain each failed test, by its id, and send the snapshot to the customer."""
    with acting(actor, Action.OVERRIDE, snapshot, revision) as tests:
        given = {str(key): text for key, text in explanations.items()}
        if unknown := given.keys() - {str(test.pk) for test in tests}:
            raise Invalid(f"This snapshot has no test {min(unknown)}.", "explanations")
        for test in (test for test in tests if test.blocking):
            missing = f"Explain why test {test.pk} failed: {test.description}"
            text = given.get(str(test.pk), test.explanation)
            if (text := written(text, "explanations", missing=missing)) != test.explanation:
                test.explanation, test.explained_by = text, actor.label
            if not test.accepted:
                decisions.clear(test)
            test.save()
        snapshot.note = written(note, "note")
        lines = [f"{test.description} {test.explanation}" for test in tests if test.blocking]
        text = f"{actor.label} sent it to the customer. {snapshot.note}".strip()
        move(actor, Action.OVERRIDE, snapshot, text, explanations=lines)
    return snapshot


def decide(
    *,
    actor: Actor,
    snapshot: Snapshot,
    test: SnapshotTest | int,
    decision: str,
    threshold: float | None = None,
    reason: str = "",
    revision: int | None = None,
) -> Snapshot:
    """The customer's choice for one failed test. A later choice replaces an earlier one."""
    custom = decision == Decision.CUSTOM_THRESHOLD
    action = Action.SET_CUSTOM_THRESHOLD if custom else Action.DECIDE
    with acting(actor, action, snapshot, revision):
        test = one_or_404(tests_of(snapshot), pk=getattr(test, "pk", test))
        if not test.blocking:
            raise Invalid("This test did not fail, so there is nothing to decide.", "decision")
        if decision not in test.choices:
            raise Invalid(f"For this test, choose one of: {', '.join(test.choices)}.", "decision")
        missing = "Say why you reject this test." if decision == Decision.REJECT else ""
        reason = written(reason, "reason", missing=missing)
        if not custom and (test.decision, test.reason) == (decision, reason):
            return snapshot
        text = decisions.record(actor, snapshot, test, Decision(decision), threshold, reason)
        move(actor, action, snapshot, f"{actor.label} {text}")
    return snapshot


def approval_plan(snapshot: Snapshot, tests: Sequence[SnapshotTest] | None = None) -> list[Planned]:
    """What Approve will change, to be shown first."""
    plan = []
    for test in tests_of(snapshot) if tests is None else tests:
        if not test.open:
            continue
        settable = Decision.SET_TO_ACHIEVED in test.choices and test.rule not in ONLY_IGNORED
        if settable and decisions.rule_in_force(snapshot, test):
            was, now = (amount(x, test.unit) for x in (test.threshold, test.passing_threshold))
            text = f"The threshold changes from {was} to {now}."
            plan.append(Planned(test, Decision.SET_TO_ACHIEVED, test.passing_threshold, text))
        else:
            plan.append(Planned(test, Decision.IGNORE_ONCE, None, "Ignored for this snapshot."))
    return plan


def approve(
    *,
    actor: Actor,
    snapshot: Snapshot,
    temporarily: bool = False,
    until: date | None = None,
    reason: str = "",
    revision: int | None = None,
) -> Snapshot:
    """Accept every open test, and deliver. `until` makes the approval temporary."""
    temporarily = temporarily or until is not None
    action = Action.APPROVE_TEMPORARILY if temporarily else Action.APPROVE
    with acting(actor, action, snapshot, revision) as tests:
        today, reason = timezone.now().date(), written(reason, "reason")
        if until and not today <= until <= today + LONGEST_UNTIL:
            raise Invalid("Choose a date from today up to a year ahead.", "until")
        lines = []
        for test, decision, _, _ in approval_plan(snapshot, tests):
            if temporarily:
                lasting = until and not test.broke
                decision = Decision.IGNORE_UNTIL if lasting else Decision.IGNORE_ONCE
            lines.append(decisions.record(actor, snapshot, test, decision, None, reason, until))
        how = DeliveredAs.TEMPORARILY if temporarily else DeliveredAs.APPROVED
        period = f", until {until:%d %b %Y}" if until else ""
        text = f"{how.label} by {actor.label}{period}. {reason}".strip()
        move(actor, action, snapshot, text, how, decisions=lines)
    return snapshot


def reject(
    *, actor: Actor, snapshot: Snapshot, reason: str, revision: int | None = None
) -> Snapshot:
    with acting(actor, Action.REJECT, snapshot, revision):
        snapshot.reason = written(reason, "reason", missing="Say why you reject this snapshot.")
        move(actor, Action.REJECT, snapshot, f"Rejected by {actor.label}: {snapshot.reason}")
    return snapshot


def deliver(*, actor: Actor, snapshot: Snapshot, revision: int | None = None) -> Snapshot:
    """Deliver dataset, once every failed test is accepted."""
    with acting(actor, Action.DELIVER, snapshot, revision):
        move(actor, Action.DELIVER, snapshot, f"Approved by {actor.label}.", DeliveredAs.APPROVED)
    return snapshot


def send_back(*, actor: Actor, snapshot: Snapshot, revision: int | None = None) -> Snapshot:
    """Send back to the developer, once a test is rejected."""
    with acting(actor, Action.SEND_BACK, snapshot, revision) as tests:
        snapshot.reason = "\n".join(dict.fromkeys(test.reason for test in tests if test.rejected))
        move(actor, Action.SEND_BACK, snapshot, f"Sent back by {actor.label}: {snapshot.reason}")
    return snapshot


def withdraw(
    *, actor: Actor, snapshot: Snapshot, reason: str, revision: int | None = None
) -> Snapshot:
    with acting(actor, Action.WITHDRAW, snapshot, revision):
        snapshot.reason = written(reason, "reason", missing="Say why you withdraw this delivery.")
        move(actor, Action.WITHDRAW, snapshot, f"Withdrawn by {actor.label}: {snapshot.reason}")
    return snapshot
