"""Who is asking for a change, and whether they may make it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from django.db import transaction
from django_scopes import scope

from apps.accounts.errors import Forbidden
from apps.accounts.models import ApiKey, Member, Organization, User
from apps.accounts.roles import PERMISSIONS, Permission


@dataclass(frozen=True)
class Actor:
    """A member, an API key, staff or the system. The last two have no member and no role."""

    label: str
    permissions: frozenset[Permission]
    role: str | None = None
    member: Member | None = None  # for an API key, its creator
    api_key: ApiKey | None = None

    @classmethod
    def for_member(cls, member: Member) -> Self:
        return cls(member.email, PERMISSIONS[member.role], member.role, member)

    @classmethod
    def for_key(cls, key: ApiKey) -> Self:
        creator = key.created_by
        # A key never does more than its creator now may, or it would undo a demotion.
        permissions = PERMISSIONS[key.role] & PERMISSIONS[creator.role]
        return cls(f"{creator.email} (API key {key.name})", permissions, key.role, creator, key)

    @classmethod
    def for_staff(cls, user: User) -> Self:
        if not (user.is_active and user.is_staff):
            raise Forbidden("Only staff may do this.")
        return cls(f"{user.email} (staff)", frozenset(Permission))

    @classmethod
    def system(cls) -> Self:
        return cls("ScrapeQC", frozenset(Permission))

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission, organization: Organization) -> None:
        if self.member and self.member.organization_id != organization.pk:
            raise Forbidden("You are not a member of this organization.")
        if self.may(permission):
            return
        if self.role and permission in PERMISSIONS[self.role]:
            raise Forbidden(f"The creator of this API key may no longer {permission}.")
        raise Forbidden(f"A {self.role} may not {permission}.")

    def require_staff(self) -> None:
        if self.member:
            raise Forbidden("Only staff may do this.")

    @contextmanager
    def changing(self, organization: Organization, permission: Permission) -> Iterator[None]:
        """What every service starts with: the role check, the tenant's scope, one transaction."""
        self.require(permission, organization)
        with scope(organization=organization), transaction.atomic():
            yield
