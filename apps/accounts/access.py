"""The only ways in which pages and REST fetch these objects. Another tenant's is a 404."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import Http404
from django_scopes import scope, scopes_disabled

from apps.accounts.models import ApiKey, AuditEntry, Invitation, Member, Organization, User
from apps.accounts.validation import storable

Row = TypeVar("Row", bound=Model)


def one_or_404(rows: QuerySet[Row], **lookup: Any) -> Row:
    """`lookup` comes from a URL, so it may hold anything."""
    lookup = {k: storable(v) if isinstance(v, str) else v for k, v in lookup.items()}
    try:
        row = rows.filter(**lookup).first()
    except ValueError:  # an id that is not a number
        row = None
    if row is None:
        raise Http404(f"No such {rows.model._meta.verbose_name}.")
    return row


def memberships_of(user: User) -> QuerySet[Member]:
    with scopes_disabled():
        members = Member.objects.filter(user=user).select_related("organization", "user")
        return members.order_by("organization__name", "pk")


def access_membership(user: User, slug: str) -> Member:
    """The user's place in the organization with this slug."""
    return one_or_404(memberships_of(user), organization__slug=slug)


def members_of(organization: Organization) -> QuerySet[Member]:
    with scope(organization=organization):
        return Member.objects.select_related("user", "organization").order_by("user__email")


def access_member(organization: Organization, member_id: int | str) -> Member:
    return one_or_404(members_of(organization), pk=member_id)


def keys_of(organization: Organization) -> QuerySet[ApiKey]:
    with scope(organization=organization):
        return ApiKey.objects.select_related("created_by__user", "organization")


def access_key(organization: Organization, key_id: int | str) -> ApiKey:
    return one_or_404(keys_of(organization), pk=key_id)


def invitations_of(organization: Organization) -> QuerySet[Invitation]:
    with scope(organization=organization):
        return Invitation.objects.select_related("invited_by__user", "organization")


def access_invitation(organization: Organization, invitation_id: int | str) -> Invitation:
    return one_or_404(invitations_of(organization), pk=invitation_id)


def audit_trail_of(organization: Organization) -> QuerySet[AuditEntry]:
    with scope(organization=organization):
        return AuditEntry.objects.all()
