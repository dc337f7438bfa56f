"""Deleting an organization. One transaction ends all access; the rest can be repeated at will.

The rows go before the files, so that a job in flight finds nowhere to put its result. A process
that was killed while it stored a file leaves that behind, so the folder is emptied again later.
"""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.models import ApiKey, Deletion, Invitation, Member, Organization, User
from apps.accounts.roles import Permission
from apps.accounts.services import lock_organization
from apps.accounts.tenancy import tenant_models
from apps.alerts.models import Outgoing, Webhook
from apps.robots.models import Job, Robot

ROWS_AT_ONCE = 200
SECONDS_PER_SWEEP = 5
# The sweeper's hold on a deletion, and so its wait after a crash or an error.
LEASE = timedelta(minutes=2)
LATE_FILES_AFTER = timedelta(days=1)


def delete_organization(*, actor: Actor, organization: Organization, confirm: str) -> Deletion:
    """`confirm` is its slug, as typed. The sweeper does the rest."""
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        if confirm.strip() != organization.slug:
            raise Invalid(f"To delete this organization, type {organization.slug}.", "confirm")
        lock_organization(organization)
        # Changes under way end first, or they could add a row that points to a member.
        for model in (Robot, Member, ApiKey):
            list(_rows(model, organization.pk).select_for_update().values_list("pk"))
        _call_off_work(organization)
        people = list(Member.objects.values_list("user", flat=True))
        for way_in_or_out in (Invitation, Webhook, ApiKey, Member):
            rows = _rows(way_in_or_out, organization.pk)
            _delete(way_in_or_out, list(rows.values_list("pk", flat=True)))
        _delete_logins_with_no_organization(people)
        return Deletion.objects.create(
            organization=organization,
            former_id=organization.pk,
            slug=organization.slug,
            requested_by=actor.label,
        )


def go_on_deleting() -> None:
    """For the sweeper. Any number of processes may call it at once."""
    now = timezone.now()
    due = Deletion.objects.filter(due_at__lte=now)
    deletion = due.order_by("due_at").first()
    if deletion and due.filter(pk=deletion.pk).update(due_at=now + LEASE):
        carry_out(deletion, seconds=SECONDS_PER_SWEEP)


def carry_out(deletion: Deletion, seconds: float = float("inf")) -> None:
    """Work for about this long, from wherever the last attempt stopped."""
    stored, deadline = Deletion.objects.filter(pk=deletion.pk), None
    with scopes_disabled():
        for _ in _steps(deletion):
            # From the first step, as listing a huge folder may by itself take longer.
            deadline = deadline or time.monotonic() + seconds
            if time.monotonic() > deadline:
                stored.update(due_at=timezone.now())
                return
    if deletion.finished_at:
        stored.update(due_at=None)
    else:
        stored.update(finished_at=timezone.now(), due_at=timezone.now() + LATE_FILES_AFTER)


def _call_off_work(organization: Organization) -> None:
    for model in tenant_models():
        if issubclass(model, Job | Outgoing):
            lease = {"leased_until": None} if issubclass(model, Job) else {}
            _rows(model, organization.pk).exclude(due_at=None).update(due_at=None, **lease)


def _delete_logins_with_no_organization(user_ids: list[int]) -> None:
    # Locked first, so that nobody who is joining another organization at this moment is lost.
    users = User.objects.filter(pk__in=user_ids, is_staff=False)
    list(users.order_by("pk").select_for_update().values_list("pk"))
    _delete(User, list(users.filter(memberships=None).values_list("pk", flat=True)))


def _steps(deletion: Deletion) -> Iterator[None]:
    if organization_id := deletion.organization_id:
        yield from _delete_rows(organization_id)
        with transaction.atomic():
            # The lock keeps out new rows. Those that came meanwhile go now.
            organization = Organization.objects.filter(pk=organization_id)
            list(organization.select_for_update())
            list(_delete_rows(organization_id))
            _delete(Organization, [organization_id])
    # A database that was loaded from a dump may have given the number to a new organization.
    if not Organization.objects.filter(pk=deletion.former_id).exists():
        yield from _delete_folder(str(deletion.former_id))


def _delete_rows(organization_id: int) -> Iterator[None]:
    """In small transactions, which keep no other organization waiting."""
    for model in reversed(tenant_models()):
        ids = _rows(model, organization_id).order_by().values_list("pk", flat=True)
        while batch := list(ids[:ROWS_AT_ONCE]):
            _delete(model, batch)
            yield


def _delete(model: type[Model], ids: list[int]) -> None:
    """With Django admin's notes on these rows, which quote their names."""
    kind = ContentType.objects.get_for_model(model)
    LogEntry.objects.filter(content_type=kind, object_id__in=list(map(str, ids))).delete()
    model._base_manager.filter(pk__in=ids).only("pk").delete()


def _delete_folder(folder: str) -> Iterator[None]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in files:
        default_storage.delete(f"{folder}/{name}")
        yield
    for name in folders:
        yield from _delete_folder(f"{folder}/{name}")
    default_storage.delete(folder)


def _rows(model: type[Model], organization_id: int) -> QuerySet[Model]:
    return model._base_manager.filter(organization=organization_id)
