"""The one table of states, actions and roles. Every change to a snapshot is held to it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, WrongState
from apps.accounts.roles import Permission, Role
from apps.approvals.access import tests_of
from apps.approvals.models import UNDECIDED, Snapshot, SnapshotTest, State
from apps.runs.models import Status


class Action(StrEnum):
    OVERRIDE = "override"
    DECIDE = "decide"
    SET_CUSTOM_THRESHOLD = "set_custom_threshold"
    APPROVE = "approve"
    APPROVE_TEMPORARILY = "approve_temporarily"
    REJECT = "reject"
    DELIVER = "deliver"
    SEND_BACK = "send_back"
    WITHDRAW = "withdraw"
    PASS = "pass"
    ASK = "ask"
    HOLD = "hold"
    DELIVER_AUTOMATICALLY = "deliver_automatically"
    RETURN = "return"
    REPLACE = "replace"


class Who(NamedTuple):
    roles: tuple[Role, ...]
    permission: Permission


class Step(NamedTuple):
    states: tuple[State, ...]
    who: Who
    leads_to: State


DEVELOPERS = Who((Role.DEVELOPER, Role.ADMIN), Permission.MANAGE_SNAPSHOTS)
CUSTOMERS = Who((Role.CUSTOMER, Role.ADMIN), Permission.APPROVE)
SYSTEM = Who((), Permission.READ)

_DEVELOPER, _CUSTOMER = State.WITH_DEVELOPER, State.WITH_CUSTOMER
TABLE: dict[Action, Step] = {
    Action.PASS: Step((_DEVELOPER,), SYSTEM, State.DELIVERED),
    Action.ASK: Step((_DEVELOPER,), SYSTEM, _CUSTOMER),
    Action.HOLD: Step((_DEVELOPER,), SYSTEM, _DEVELOPER),
    Action.OVERRIDE: Step((_DEVELOPER, State.REJECTED), DEVELOPERS, _CUSTOMER),
    Action.DECIDE: Step((_CUSTOMER,), CUSTOMERS, _CUSTOMER),
    Action.SET_CUSTOM_THRESHOLD: Step((_CUSTOMER,), CUSTOMERS, _DEVELOPER),
    Action.APPROVE_TEMPORARILY: Step((_CUSTOMER,), CUSTOMERS, State.DELIVERED),
    Action.APPROVE: Step((_CUSTOMER,), CUSTOMERS, State.DELIVERED),
    Action.DELIVER: Step((_CUSTOMER,), CUSTOMERS, State.DELIVERED),
    Action.REJECT: Step((_CUSTOMER,), CUSTOMERS, State.REJECTED),
    Action.SEND_BACK: Step((_CUSTOMER,), CUSTOMERS, State.REJECTED),
    Action.DELIVER_AUTOMATICALLY: Step((_CUSTOMER,), SYSTEM, State.DELIVERED),
    Action.RETURN: Step(UNDECIDED, SYSTEM, _DEVELOPER),
    Action.REPLACE: Step(UNDECIDED, SYSTEM, State.REPLACED),
    Action.WITHDRAW: Step((State.DELIVERED,), DEVELOPERS, State.WITHDRAWN),
}


def available_actions(
    actor: Actor, snapshot: Snapshot, tests: Sequence[SnapshotTest] | None = None
) -> list[Action]:
    """What the actor may do now. Pass `tests` if you have them, to save a query."""
    tests = list(tests_of(snapshot)) if tests is None else tests
    return [
        action
        for action, step in TABLE.items()
        if _is_one_of(actor, step.who) and not obstacle(action, snapshot, tests)
    ]


def require_role(actor: Actor, action: Action, snapshot: Snapshot) -> None:
    who = TABLE[action].who
    actor.require(who.permission, snapshot.organization)
    if not _is_one_of(actor, who):
        raise Forbidden(f"Only the organization's {' or '.join(who.roles)} may do this.")


def require_state(action: Action, snapshot: Snapshot, tests: Sequence[SnapshotTest]) -> None:
    if cause := obstacle(action, snapshot, tests):
        raise WrongState(cause)


def obstacle(action: Action, snapshot: Snapshot, tests: Sequence[SnapshotTest]) -> str:
    """Why nobody can take this action now, or nothing."""
    step, rejected = TABLE[action], any(test.rejected for test in tests)
    if snapshot.state not in step.states:
        now = snapshot.get_state_display().lower().replace("with ", "with the ")
        return f"This snapshot is {now}, so that cannot be done."
    if step.leads_to == State.DELIVERED and rejected:
        return "A test is rejected. Change that decision, or send the snapshot back."
    if action in (Action.DELIVER, Action.PASS) and any(test.open for test in tests):
        return "Every failed test must be accepted first."
    if action == Action.SEND_BACK and not rejected:
        return "Reject a test first, or reject the whole snapshot."
    if action == Action.OVERRIDE and snapshot.run.status == Status.FAILED:
        return "The run could not be read when it was checked again, so it cannot be sent."
    return ""


def _is_one_of(actor: Actor, who: Who) -> bool:
    # Staff have no role. They may stand in for a developer, but never for a customer.
    stands_in = actor.role is None and who == DEVELOPERS
    return actor.may(who.permission) and (actor.role in who.roles or stands_in)
