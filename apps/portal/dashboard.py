"""How each of a person's robots stands, worst first, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django_scopes import scope

from apps.accounts.models import Member
from apps.approvals.access import waiting_for_user
from apps.qc.models import Thresholds, Training
from apps.robots import jobs
from apps.robots.models import Robot
from apps.runs.models import Mode, Run, Status


class Concern(StrEnum):
    """Worst first. A robot may have several; one with no other is clear."""

    BROKEN = "broken"
    LATE = "late"
    WAITING = "waiting"
    UNMONITORED = "unmonitored"
    CLEAR = "clear"


RANK = {concern: rank for rank, concern in enumerate(Concern)}


@dataclass
class Standing:
    """Plain values, because a thousand model instances take too long to build."""

    pk: int
    slug: str
    name: str
    member: Member
    mine: bool
    interval: timedelta | None
    trained: bool
    training: bool
    delivery: bool
    latest_id: int | None
    snapshot_id: int | None
    concerns: list[Concern]


def telling(runs: QuerySet[Run]) -> QuerySet[Run]:
    """The runs that tell how a robot is doing. One that is being checked hides no failure."""
    return runs.exclude(mode=Mode.TRIAL).exclude(status__in=[Status.RUNNING, Status.CHECKING])


def standings(members: Sequence[Member]) -> list[Standing]:
    """`members` are one person's places in some organizations."""
    if not members:
        return []
    by_organization = {member.organization_id: member for member in members}
    with scope(organization=[member.organization for member in members]):
        its = Q(robot=OuterRef("pk"))
        robots = list(
            Robot.objects.order_by()
            .annotate(
                latest_id=Subquery(telling(Run.objects.filter(its)).values("pk")[:1]),
                trained=Exists(Thresholds.objects.filter(its)),
            )
            .values(
                *("pk", "slug", "name", "organization_id", "owner_id", "delivery"),
                *("expected_interval", "latest_id", "trained"),
            )
        )
        latest = Run.objects.filter(pk__in=[robot["latest_id"] for robot in robots]).order_by()
        broken = set(latest.exclude(status=Status.OK).values_list("robot", flat=True))
        late = set(_late().values_list("pk", flat=True))
        training = set(jobs.pending(Training.objects.all()).values_list("robot", flat=True))
    # Reversed, so that each robot is left with the snapshot that has waited longest.
    waiting = dict(waiting_for_user(members[0].user).reverse().values_list("robot", "pk"))

    found = []
    for robot in robots:
        pk, member = robot["pk"], by_organization[robot["organization_id"]]
        trained = robot["trained"] and member.organization.data_qc_enabled
        holds = {
            Concern.BROKEN: pk in broken,
            Concern.LATE: pk in late,
            Concern.WAITING: pk in waiting,
            Concern.UNMONITORED: not (trained and robot["expected_interval"]),
        }
        found.append(
            Standing(
                pk=pk,
                slug=robot["slug"],
                name=robot["name"],
                member=member,
                mine=robot["owner_id"] == member.pk,
                interval=robot["expected_interval"],
                trained=trained,
                training=pk in training,
                delivery=robot["delivery"],
                latest_id=robot["latest_id"],
                snapshot_id=waiting.get(pk),
                concerns=[concern for concern, so in holds.items() if so] or [Concern.CLEAR],
            )
        )
    return sorted(found, key=lambda each: (RANK[each.concerns[0]], each.name.lower(), each.pk))


def matching(found: list[Standing], term: str) -> list[Standing]:
    """Those with every word in their name, slug or organization's name."""
    words = term.split()
    if not words:
        return found
    texts = (f"{each.name} {each.slug} {each.member.organization.name}".lower() for each in found)
    return [each for each, text in zip(found, texts, strict=True) if all(w in text for w in words)]


def _late() -> QuerySet[Robot]:
    # The alert clears `late_at`, and only the next run sets it again.
    overdue = Q(late_at=None) | Q(late_at__lte=timezone.now())
    running = Run._base_manager.filter(
        robot=OuterRef("pk"), status=Status.RUNNING, mode=Mode.NORMAL
    )
    scheduled = Robot.objects.filter(expected_interval__isnull=False).order_by()
    return scheduled.filter(overdue).filter(~Exists(running))
