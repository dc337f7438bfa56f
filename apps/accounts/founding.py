"""An organization for a new customer, staffed from one that exists."""

from collections.abc import Collection
from dataclasses import replace

from django.db.models import QuerySet
from django.utils.text import slugify

from apps.accounts.access import members_of
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid
from apps.accounts.limits import LIMIT_FIELDS
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Permission, Role
from apps.accounts.services import add_member, create_organization, save_changes


def developers_of(organization: Organization) -> QuerySet[Member]:
    return members_of(organization).filter(
        role__in=[Role.DEVELOPER, Role.ADMIN], user__is_active=True
    )


def found_organization(
    *,
    actor: Actor,
    source: Organization,
    name: str,
    slug: str = "",
    developers: Collection[str] | None = None,
) -> Organization:
    """The actor is its admin. `developers` (emails) join as developers: by default, the source's.

    An admin of the source may be the customer's own, so one comes along only when named.
    The source's audit trail does not tell one customer of another.
    """
    with actor.changing(source, Permission.MANAGE_SETTINGS):
        if actor.member is None:
            raise Forbidden("Only a member may do this.")
        roles = {member.email: member.role for member in developers_of(source)}
        if developers is None:
            developers = [email for email, role in roles.items() if role == Role.DEVELOPER]
        chosen = set(map(User.objects.normalize_email, developers)) - {actor.member.email}
        if strangers := chosen - roles.keys():
            raise Invalid(f"{min(strangers)} is not a developer or admin here.", "developers")
        # They are not yet a member of what they create.
        founder = replace(actor, member=None)
        slug = slug.lower() or slugify(name)[:60]
        organization = create_organization(actor=founder, slug=slug, name=name)
        # Or a new organization would be a way out of the limits that staff have set.
        save_changes(organization, {name: getattr(source, name) for name in LIMIT_FIELDS})
        joining = {actor.member.email: Role.ADMIN} | dict.fromkeys(sorted(chosen), Role.DEVELOPER)
        for email, role in joining.items():
            add_member(actor=founder, organization=organization, email=email, role=role)
    return organization
