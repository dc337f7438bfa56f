"""An organization's limits: those that staff gave it, or else the server's defaults."""

from typing import NamedTuple

from django.conf import settings

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.accounts.services import lock_organization, save_changes

MB = 2**20
LIMIT_FIELDS = ("storage_limit_mb", "upload_limit_mb", "calls_per_minute")


class Limits(NamedTuple):
    """None means no limit."""

    storage_bytes: int | None
    upload_bytes: int
    calls_per_minute: int | None


def limits_of(organization: Organization) -> Limits:
    storage, calls = organization.storage_limit_mb, organization.calls_per_minute
    storage = settings.SCRAPEQC_ORGANIZATION_STORAGE_MB if storage is None else storage
    calls = settings.SCRAPEQC_ORGANIZATION_CALLS_PER_MINUTE if calls is None else calls
    upload = settings.SCRAPEQC_MAX_RUN_BYTES
    if organization.upload_limit_mb:
        upload = min(upload, organization.upload_limit_mb * MB)
    return Limits(storage * MB or None, upload, calls or None)


def set_limits(*, actor: Actor, organization: Organization, **limits: int | None) -> None:
    """Takes any of LIMIT_FIELDS. Lowering a limit removes nothing that is stored."""
    actor.require_staff()
    if (limits.get("upload_limit_mb") or 0) > (most := settings.SCRAPEQC_MAX_RUN_BYTES // MB):
        message = f"This server takes at most {most:,} MB a run. See SCRAPEQC_MAX_RUN_MB."
        raise Invalid(message, "upload_limit_mb")
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        if changes := save_changes(lock_organization(organization), limits):
            audit.record(actor, "organization.limits_changed", organization, **changes)
    organization.refresh_from_db(fields=LIMIT_FIELDS)
