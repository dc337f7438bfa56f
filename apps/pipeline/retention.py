"""Removing old run files, with what was made from them. The runs and their verdicts stay."""

import time
from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.accounts.services import lock_organization, save_changes
from apps.approvals.access import baselines_among, baselines_of, deliveries_of
from apps.approvals.models import UNDECIDED, Evidence, Export, Snapshot
from apps.entities.models import RunResolution
from apps.qc.models import FireDrill
from apps.robots.jobs import lock_robot, pending
from apps.robots.models import Robot
from apps.runs.models import DiscardedFile, Emit, Fork, Run, Status

RETENTION_FIELDS = ("keep_runs_days", "keep_deliveries_days")
LOOK_EVERY = timedelta(hours=1)
RUNS_AT_ONCE = 20
# For each of its two parts, so that a backlog does not keep the sweeper from its other work.
SECONDS_PER_SWEEP = 5


def set_retention(*, actor: Actor, organization: Organization, **days: int | None) -> None:
    """Takes any of RETENTION_FIELDS. None keeps those files for ever."""
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        current = lock_organization(organization)
        if changes := save_changes(current, days):
            removes = any(getattr(current, name) for name in RETENTION_FIELDS)
            current.retention_due_at = timezone.now() if removes else None
            current.save(update_fields=["retention_due_at"])
            audit.record(actor, "organization.retention_changed", current, **changes)
    organization.refresh_from_db(fields=RETENTION_FIELDS)


def remove_old_files() -> None:
    """For the sweeper. Any number of processes may call it at once."""
    now, deadline = timezone.now(), time.monotonic() + SECONDS_PER_SWEEP
    due = Organization.objects.filter(retention_due_at__lte=now)
    for organization in due.order_by("retention_due_at"):
        with scope(organization=organization):
            finished = _remove_in(organization, deadline)
        # Unfinished, it goes to the back of the line.
        again = now + LOOK_EVERY if finished else timezone.now()
        due.filter(pk=organization.pk).update(retention_due_at=again)
        if not finished:
            break
    _delete_discarded()


def _remove_in(organization: Organization, deadline: float) -> bool:
    """False if the time ran out."""
    with_old_runs = _old_runs(organization).values("robot")
    for robot in Robot.objects.filter(pk__in=with_old_runs).order_by("pk"):
        while _remove_some(organization, robot):
            if time.monotonic() > deadline:
                return False
    return True


def _remove_some(organization: Organization, robot: Robot) -> bool:
    """Whatever could make a run needed again, or lengthen its stay, waits for these locks."""
    with transaction.atomic():
        try:
            organization, robot = lock_organization(organization), lock_robot(robot)
        except WrongState:  # deleted a moment ago
            return False
        list(Fork.objects.filter(run__robot=robot, state__in=Fork.OPEN).select_for_update())
        old = _old_runs(organization).filter(robot=robot).exclude(pk__in=_needed_runs(robot))
        runs = list(old.reverse()[:RUNS_AT_ONCE])
        for run in runs:
            _remove_files(run)
    return bool(runs)


def _old_runs(organization: Organization) -> QuerySet[Run]:
    """A run's age counts from when the portal last heard of it, so a backfill is not old."""
    deliveries = Snapshot.objects.filter(run=OuterRef("pk"), delivered_at__isnull=False)
    old = Q(pk__in=[])
    if days := organization.keep_deliveries_days:
        old |= Q(Exists(deliveries.filter(delivered_at__lt=_ago(days))))
    if days := organization.keep_runs_days:
        heard_since = Fork.objects.filter(run=OuterRef("pk"), heard_at__gte=_ago(days))
        old |= Q(~Exists(deliveries), ~Exists(heard_since), created_at__lt=_ago(days))
    at_rest = Run.objects.filter(due_at=None).exclude(status__in=[Status.RUNNING, Status.CHECKING])
    return at_rest.filter(old, files_removed_at=None)


def _needed_runs(robot: Robot) -> set[int]:
    """Those that a job reads or a decision waits for, and all that these, or the next run, are
    compared with."""
    being_gathered = pending(Evidence.objects.filter(robot=robot)).values("snapshot")
    snapshots = robot.snapshots.filter(Q(state__in=UNDECIDED) | Q(pk__in=being_gathered))
    in_use = robot.runs.filter(
        Q(due_at__isnull=False)
        | Q(pk__in=snapshots.values("run"))
        | Q(pk__in=pending(RunResolution.objects.filter(robot=robot)).values("run"))
        | Q(pk__in=pending(FireDrill.objects.filter(robot=robot)).values("run"))
    )
    needed = set(snapshots.exclude(previous=None).values_list("previous__run", flat=True))
    baselines = list(baselines_among(deliveries_of(robot)))
    for run in in_use:
        needed.add(run.pk)
        baselines += baselines_of(run)
    return needed | {delivery.run_id for delivery in baselines if delivery}


def _remove_files(run: Run) -> None:
    """Only in the database, so that a crash leaves no row that promises a file which is gone."""
    files, exports = run.files.all(), Export.objects.filter(snapshot__run=run)
    DiscardedFile.objects.bulk_create(
        DiscardedFile(organization_id=run.organization_id, stored_name=name)
        for rows in (files, exports)
        for name in rows.values_list("content", flat=True)
    )
    files.update(content="")
    exports.delete()
    # A DEFUNCT run still has its emits, and must take no more.
    Emit.objects.filter(run=run).delete()
    run.forks.filter(state=Fork.State.SILENT).update(state=Fork.State.FAILED)
    run.forks.filter(state=Fork.State.RUNNING).update(state=Fork.State.STOPPED)
    run.files_removed_at, run.assembled = timezone.now(), run.live
    run.save(update_fields=["files_removed_at", "assembled"])
    emptied = {"content": b"", "error": run.removal_notice}
    Evidence.objects.filter(snapshot__run=run).update(**emptied)
    RunResolution.objects.filter(run=run).update(**emptied)
    hashes = list(files.values("name", "size", "sha256"))
    audit.record(Actor.system(), "run.files_removed", run, robot=run.robot.slug, files=hashes)


def _delete_discarded() -> None:
    deadline = time.monotonic() + SECONDS_PER_SWEEP
    with scopes_disabled():
        while time.monotonic() < deadline and (file := DiscardedFile.objects.first()):
            default_storage.delete(file.stored_name)
            file.delete()


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
