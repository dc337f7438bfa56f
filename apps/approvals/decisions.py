"""One decision on one test, and what it does to the rule."""

from datetime import date
from typing import Any

from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.approvals import rules
from apps.approvals.models import Decision, Result, Snapshot, SnapshotTest
from apps.approvals.rule_changes import amount, rule_from, same_but_threshold


def record(
    actor: Actor,
    snapshot: Snapshot,
    test: SnapshotTest,
    decision: Decision,
    threshold: float | None,
    reason: str,
    until: date | None = None,
) -> str:
    """Store the decision, and say what was done, after the actor's name."""
    if test.decision == Decision.SET_TO_ACHIEVED and decision != test.decision:
        lowered = _with_threshold(test, test.passing_threshold)
        rules.swap_rule(actor, snapshot.robot, lowered, test.definition)
    subject = f"“{test.description.rstrip('.')}”"
    if decision == Decision.CUSTOM_THRESHOLD:
        _set_custom_threshold(actor, snapshot, test, threshold)
        text = f"set the threshold of {subject} to {amount(threshold, test.unit)}."
    elif decision == Decision.SET_TO_ACHIEVED:
        current = _require_rule(snapshot, test)
        # The rule may have been loosened further since, and accepting must not tighten it.
        if not _passes(test, current):
            lowered = _with_threshold(test, test.passing_threshold)
            rules.swap_rule(actor, snapshot.robot, current, lowered)
        text = f"set the threshold of {subject} to {amount(test.passing_threshold, test.unit)}."
    elif decision == Decision.IGNORE_UNTIL:
        text = f"ignored {subject} until {until:%d %b %Y}, if it gets no worse."
    else:
        text = f"rejected {subject}." if decision == Decision.REJECT else f"ignored {subject} once."
    test.decision, test.decided_by, test.decided_at = decision, actor.label, timezone.now()
    test.reason, test.until = reason, until if decision == Decision.IGNORE_UNTIL else None
    test.save()
    return f"{text} {reason}".strip()


def clear(test: SnapshotTest) -> None:
    test.decision = test.decided_by = test.reason = ""
    test.decided_at = test.until = None


def rule_in_force(snapshot: Snapshot, test: SnapshotTest) -> dict[str, Any] | None:
    """The test's rule among the robot's present ones, whatever its threshold has become."""
    present = rules.current_version(snapshot.robot).document["rules"]
    if test.definition in present:
        return dict(test.definition)
    return next((rule for rule in present if same_but_threshold(rule, test.definition)), None)


def _require_rule(snapshot: Snapshot, test: SnapshotTest) -> dict[str, Any]:
    if rule := rule_in_force(snapshot, test):
        return rule
    raise WrongState("This rule has since been changed or removed. Ignore it once, or reject it.")


def _set_custom_threshold(
    actor: Actor, snapshot: Snapshot, test: SnapshotTest, threshold: float | None
) -> None:
    if threshold is None:
        raise Invalid("Give the new threshold.", "threshold")
    new = _with_threshold(test, threshold)
    rules.swap_rule(actor, snapshot.robot, _require_rule(snapshot, test), new)
    snapshot.rules_document["rules"][test.position] = test.definition = new
    test.threshold, test.description = threshold, rule_from(new).description
    test.result = Result.PASSED if _passes(test, new) else Result.FAILED


def _with_threshold(test: SnapshotTest, threshold: float | None) -> dict[str, Any]:
    assert threshold is not None
    with rules.mistakes_as_invalid("threshold"):
        return rule_from(test.definition).with_threshold(threshold).to_dict()


def _passes(test: SnapshotTest, definition: dict[str, Any]) -> bool:
    return bool(test.outcome and test.outcome.passes_at(rule_from(definition).least_or_most))
