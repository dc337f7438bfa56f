"""Who hears of a snapshot, and what they are told."""

from collections.abc import Sequence

from django.conf import settings

from apps.accounts.actors import Actor
from apps.accounts.models import Member
from apps.accounts.roles import Permission
from apps.alerts.events import announce
from apps.alerts.letters import render_letter
from apps.alerts.notifications import notify
from apps.alerts.subjects import Topic
from apps.approvals.models import Snapshot, SnapshotTest, State
from apps.robots.models import Robot

HEADLINES: dict[str, str] = {
    State.WITH_DEVELOPER: "is waiting for the developer",
    State.WITH_CUSTOMER: "is waiting for the customer's approval",
    State.REJECTED: "was rejected",
    State.REPLACED: "was replaced",
    State.DELIVERED: "was delivered",
    State.WITHDRAWN: "was withdrawn",
}
MAX_TESTS = 50


def tell_of_state(snapshot: Snapshot, text: str, tests: Sequence[SnapshotTest]) -> None:
    developers, customers = _people(snapshot.robot)
    # A customer hears nothing of a snapshot until it is sent or delivered.
    if not (snapshot.sent_at or snapshot.delivered_at):
        customers = []
    delivery = snapshot.state in (State.DELIVERED, State.WITHDRAWN)
    topic = Topic.DELIVERIES if delivery else Topic.APPROVALS
    _tell(snapshot, [*developers, *customers], str(snapshot.revision), topic, text, tests)
    announce(
        organization=snapshot.organization,
        event=f"snapshot.{snapshot.state}",
        key=f"snapshot:{snapshot.pk}:{snapshot.revision}",
        title=_headline(snapshot),
        text=text,
        url=snapshot.get_absolute_url(),
        data={
            "robot": snapshot.robot.slug,
            "run": snapshot.run_id,
            "snapshot": snapshot.pk,
            "state": snapshot.state,
            "failed_tests": snapshot.failed_count,
            "delivered_as": snapshot.delivered_as or None,
        },
    )


def remind(snapshot: Snapshot, tests: Sequence[SnapshotTest]) -> None:
    developers, customers = _people(snapshot.robot)
    deciders = [member for member in customers if _may(member, Permission.APPROVE)]
    people = deciders if snapshot.state == State.WITH_CUSTOMER else developers
    text = f"It has been waiting for you since {snapshot.waiting_since:%d %b %Y}."
    _tell(snapshot, people, f"reminder:{snapshot.remind_at}", Topic.REMINDERS, text, tests)


def _people(robot: Robot) -> tuple[list[Member], list[Member]]:
    """Its developers and its clients. If it names nobody who can act, all who can stand in."""
    members = list(Member.objects.filter(user__is_active=True).select_related("user"))
    client_ids = set(robot.clients.values_list("pk", flat=True))
    able = [member for member in members if _may(member, Permission.MANAGE_SNAPSHOTS)]
    developers = [member for member in able if member.pk in (robot.owner_id, robot.last_editor_id)]
    clients = [member for member in members if member.pk in client_ids]
    if not any(_may(member, Permission.APPROVE) for member in clients):
        clients += [member for member in members if _may(member, Permission.APPROVE)]
    return developers or able, clients


def _may(member: Member, permission: Permission) -> bool:
    return Actor.for_member(member).may(permission)


def _headline(snapshot: Snapshot) -> str:
    return f"{snapshot.robot.name}: snapshot {snapshot.pk} {HEADLINES[snapshot.state]}"


def _tell(
    snapshot: Snapshot,
    people: list[Member],
    key: str,
    topic: Topic,
    text: str,
    tests: Sequence[SnapshotTest],
) -> None:
    headline = ("Reminder: " if topic == Topic.REMINDERS else "") + _headline(snapshot)
    over = snapshot.state in (State.REPLACED, State.WITHDRAWN)
    failed = [test for test in tests if test.blocking and not over]
    context = {
        "organization": snapshot.organization,
        "snapshot": snapshot,
        "headline": headline,
        "text": text,
        "tests": failed[:MAX_TESTS],
        "more_tests": len(failed[MAX_TESTS:]),
        "url": settings.SCRAPEQC_URL + snapshot.get_absolute_url(),
    }
    notify(
        organization=snapshot.organization,
        recipients=list(dict.fromkeys(people)),
        key=f"snapshot:{snapshot.pk}:{key}",
        headline=headline,
        detail=text,
        topic=topic,
        url=snapshot.get_absolute_url(),
        letter=render_letter("snapshot", subject=headline, context=context),
    )
