"""API keys: shown once, stored as a hash, revocable."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid
from apps.accounts.models import ApiKey, Member, Organization
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line, storable, validate

# Noting every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)


def create_key(
    *,
    actor: Actor,
    organization: Organization,
    name: str,
    role: str,
    creator: Member | None = None,
) -> tuple[ApiKey, str]:
    """The new key's row and its secret. Staff and the system must name the member it is for."""
    with actor.changing(organization, Permission.MANAGE_KEYS):
        if actor.member and creator and creator != actor.member:
            raise Forbidden("You cannot create a key in another member's name.")
        creator = actor.member or creator
        if creator is None or creator.organization_id != organization.pk:
            raise Invalid("A key needs a member of this organization as its creator.", "creator")
        secret = f"sqc_{secrets.token_urlsafe(32)}"
        key = ApiKey(
            organization=organization,
            name=one_line(name),
            role=role,
            prefix=secret[:10],
            sha256=digest(secret),
            created_by=creator,
        )
        validate(key, ["name", "role"])
        key.save()
        audit.record(actor, "key.created", key, role=role)
    return key, secret


def revoke_key(*, actor: Actor, key: ApiKey) -> None:
    with actor.changing(key.organization, Permission.MANAGE_KEYS):
        now = timezone.now()
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=now):
            key.revoked_at = now
            audit.record(actor, "key.revoked", key)


def authenticate_key(secret: str) -> ApiKey | None:
    """The live key with this secret, if there is one."""
    with scopes_disabled():
        matching = ApiKey.objects.filter(
            sha256=digest(secret), revoked_at=None, created_by__user__is_active=True
        )
        key = matching.select_related("organization", "created_by__user").first()
        now = timezone.now()
        if key and (key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION):
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
            key.last_used_at = now
    return key


def digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so the hash need not be slow.
    return hashlib.sha256(storable(secret).encode()).hexdigest()
