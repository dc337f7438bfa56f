"""The ways in which pages and REST fetch snapshots, and who may have their records."""

from django.db.models import Q, QuerySet
from django_scopes import scope, scopes_disabled

from apps.accounts.access import memberships_of, one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.models import AuditEntry, Organization, User
from apps.accounts.roles import Permission
from apps.approvals.models import Snapshot, SnapshotTest, State
from apps.robots.models import Robot
from apps.runs.models import Run


def snapshots_of(organization: Organization) -> QuerySet[Snapshot]:
    """Newest first, by run time."""
    with scope(organization=organization):
        return Snapshot.objects.select_related("organization", "robot__organization", "run")


def access_snapshot(organization: Organization, snapshot_id: int | str) -> Snapshot:
    return one_or_404(snapshots_of(organization), pk=snapshot_id)


def snapshot_of(run: Run) -> Snapshot | None:
    return snapshots_of(run.organization).filter(run=run).first()


def tests_of(snapshot: Snapshot) -> QuerySet[SnapshotTest]:
    with scope(organization=snapshot.organization):
        return snapshot.tests.defer("stored")


def access_test(snapshot: Snapshot, test_id: int | str) -> SnapshotTest:
    return one_or_404(tests_of(snapshot), pk=test_id)


def deliveries_of(robot: Robot) -> QuerySet[Snapshot]:
    return snapshots_of(robot.organization).filter(robot=robot, state=State.DELIVERED)


def latest_delivery(robot: Robot) -> Snapshot | None:
    return deliveries_of(robot).first()


def baselines_among(deliveries: QuerySet[Snapshot]) -> tuple[Snapshot | None, Snapshot | None]:
    """What rules compare with: the last of them and, if that failed a test, the last clean one."""
    last = deliveries.first()
    return last, deliveries.filter(failed_count=0).first() if last and last.failed_count else None


def baselines_of(run: Run) -> tuple[Snapshot | None, Snapshot | None]:
    before = Q(finished_at__lt=run.finished_at) | Q(finished_at=run.finished_at, run_id__lt=run.pk)
    return baselines_among(deliveries_of(run.robot).filter(before))


def timeline(snapshot: Snapshot) -> QuerySet[AuditEntry]:
    """Oldest first. Each entry has `created_at`, `actor`, `action` and `details["text"]`."""
    with scope(organization=snapshot.organization):
        return AuditEntry.objects.filter(target_type="snapshot", target_id=snapshot.pk).order_by(
            "pk"
        )


def waiting_for(actor: Actor, organization: Organization) -> QuerySet[Snapshot]:
    """Longest waiting first."""
    waiting = snapshots_of(organization).filter(state__in=_states_for(actor))
    return waiting.order_by("waiting_since", "pk")


def waiting_for_user(user: User) -> QuerySet[Snapshot]:
    """The same, across the person's organizations."""
    mine = Q(pk__in=[])
    for member in memberships_of(user):
        mine |= Q(organization=member.organization, state__in=_states_for(Actor.for_member(member)))
    with scopes_disabled():
        waiting = Snapshot.objects.select_related("organization", "robot__organization", "run")
        return waiting.filter(mine).order_by("waiting_since", "pk")


def may_download(actor: Actor, snapshot: Snapshot) -> bool:
    return snapshot.state == State.DELIVERED and actor.may(Permission.DOWNLOAD_DELIVERIES)


def may_see_all_records(actor: Actor, snapshot: Snapshot) -> bool:
    """Anyone else gets the first 100 of each list."""
    return actor.may(Permission.DOWNLOAD_RUN_FILES) or may_download(actor, snapshot)


def require_download(actor: Actor, snapshot: Snapshot) -> None:
    actor.require(Permission.DOWNLOAD_DELIVERIES, snapshot.organization)
    if snapshot.state == State.WITHDRAWN:
        raise WrongState(f"This delivery was withdrawn: {snapshot.reason}")
    if snapshot.state != State.DELIVERED:
        raise WrongState("This snapshot has not been delivered, so it cannot be downloaded.")


def _states_for(actor: Actor) -> list[State]:
    states = [State.WITH_CUSTOMER] if actor.may(Permission.APPROVE) else []
    if actor.may(Permission.MANAGE_SNAPSHOTS):
        states += [State.WITH_DEVELOPER, State.REJECTED]
    return states
