"""Changes to organizations and their members."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.models import Deletion, Invitation, Member, Organization, User
from apps.accounts.roles import Permission, Role
from apps.accounts.validation import one_line, storable, validate


def create_organization(*, actor: Actor, slug: str, name: str = "") -> Organization:
    actor.require_staff()
    organization = Organization(slug=slug, name=one_line(name or slug))
    validate(organization, ["slug", "name"])
    try:
        with transaction.atomic():
            organization.save()
            audit.record(actor, "organization.created", organization)
    except IntegrityError as error:
        raise Invalid(f"There is already an organization called {slug}.", "slug") from error
    return organization


def rename_organization(*, actor: Actor, organization: Organization, name: str) -> None:
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        current = lock_organization(organization)
        before, current.name = current.name, one_line(name)
        validate(current, ["name"])
        if current.name != before:
            current.save(update_fields=["name"])
            audit.record(actor, "organization.renamed", current, before=before)
        organization.name = current.name


def switch_data_qc(*, actor: Actor, organization: Organization, enabled: bool) -> None:
    """The paid switch. Thresholds are kept while it is off, and apply again once it is on."""
    actor.require_staff()
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        changed = lock_organization(organization).data_qc_enabled != enabled
        organization.data_qc_enabled = enabled
        if changed:
            organization.save(update_fields=["data_qc_enabled"])
            audit.record(actor, "organization.data_qc_switched", organization, enabled=enabled)


def add_member(
    *, actor: Actor, organization: Organization, email: str, role: str, password: str | None = None
) -> Member:
    """Add a person, creating their login if they have none. An existing password is kept.

    A person with no password sets one through "Forgot your password?".
    """
    with actor.changing(organization, Permission.MANAGE_MEMBERS):
        if password is not None:
            # The login may later join other organizations, so no tenant may choose its password.
            actor.require_staff()
        lock_organization(organization)
        email = User.objects.normalize_email(storable(email))
        validate(User(email=email), ["email"])
        user = User.objects.filter(email=email).first() or User.objects.create_user(email, password)
        if Member.objects.filter(user=user).exists():
            raise Invalid(f"{email} is already a member.", "email")
        member = Member(organization=organization, user=user, role=role)
        validate(member, ["role"])
        member.save()
        audit.record(actor, "member.added", member, role=role)
    return member


def change_role(*, actor: Actor, member: Member, role: str) -> None:
    with actor.changing(member.organization, Permission.MANAGE_MEMBERS):
        validate(Member(role=role), ["role"])
        current = _lock_member(member)
        if role != current.role:
            _keep_an_admin(without=current)
            Member.objects.filter(pk=member.pk).update(role=role)
            revoke_invitations_of(current)
            audit.record(actor, "member.role_changed", member, before=current.role, after=role)
        member.role = role


def remove_member(*, actor: Actor, member: Member) -> None:
    """Their API keys go with them, and their robots pass to whoever `heir_of` names."""
    with actor.changing(member.organization, Permission.MANAGE_MEMBERS):
        current = _lock_member(member)
        _keep_an_admin(without=current)
        keys = list(current.api_keys.filter(revoked_at=None).values_list("name", flat=True))
        heir = heir_of(current, actor)
        for robot in current.owned_robots.all() if heir else ():
            audit.record(actor, "robot.handed_over", robot, before=current.email, after=str(heir))
        current.owned_robots.update(owner=heir)
        audit.record(actor, "member.removed", current, role=current.role, keys=keys)
        revoke_invitations_of(current)
        current.delete()


def heir_of(member: Member, actor: Actor) -> Member | None:
    """The admin who removes them or, failing that, the admin of longest standing."""
    if actor.member and actor.member != member:
        return actor.member
    return _other_admins(member).first()


def lock_organization(organization: Organization) -> Organization:
    """The organization as it is now. Take this lock before any robot's."""
    locked = Organization.objects.select_for_update(no_key=True).filter(pk=organization.pk).first()
    if locked is None or Deletion.objects.filter(organization=locked).exists():
        raise WrongState("This organization has been deleted.")
    return locked


def save_changes(locked: Organization, values: Mapping[str, Any]) -> dict[str, Any]:
    """Validate and save these fields. Gives those that changed, for the audit trail."""
    before = {name: getattr(locked, name) for name in values}
    for name, value in values.items():
        setattr(locked, name, value)
    validate(locked, values)
    locked.save(update_fields=list(values))
    changed = (name for name in values if values[name] != before[name])
    return {name: {"before": before[name], "after": values[name]} for name in changed}


def _lock_member(member: Member) -> Member:
    # The whole organization, or two admins could each remove the other.
    lock_organization(member.organization)
    current = Member.objects.filter(pk=member.pk).first()
    if current is None:
        raise WrongState("This person is no longer a member.")
    return current


def revoke_invitations_of(member: Member) -> None:
    """Those from or to a member would be a way back to the role that they have lost."""
    theirs = Invitation.objects.filter(Q(invited_by=member) | Q(email=member.email))
    theirs.filter(accepted_at=None, revoked_at=None).update(revoked_at=timezone.now())


def _other_admins(member: Member) -> QuerySet[Member]:
    return Member.objects.filter(role=Role.ADMIN, user__is_active=True).exclude(pk=member.pk)


def _keep_an_admin(*, without: Member) -> None:
    if without.role == Role.ADMIN and not _other_admins(without).exists():
        raise WrongState("An organization needs an admin. Make someone else an admin first.")
