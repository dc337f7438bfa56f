"""The four roles, and the one table of what each may do."""

from enum import StrEnum

from django.db import models


class Role(models.TextChoices):
    VIEWER = "viewer"
    CUSTOMER = "customer"
    DEVELOPER = "developer"
    ADMIN = "admin"


class Permission(StrEnum):
    """Each value completes the sentence "A viewer may not ..."."""

    READ = "read"
    APPROVE = "approve or reject snapshots"
    MANAGE_ROBOTS = "manage robots"
    MANAGE_RUNS = "manage runs"
    MANAGE_THRESHOLDS = "manage thresholds"
    MANAGE_RULES = "manage rules"
    MANAGE_SNAPSHOTS = "override tests or withdraw deliveries"
    DOWNLOAD_DELIVERIES = "download deliveries"
    DOWNLOAD_RUN_FILES = "download a run's files"
    MANAGE_MEMBERS = "manage members"
    MANAGE_KEYS = "manage API keys"
    MANAGE_SETTINGS = "manage the organization's settings"
    READ_AUDIT_TRAIL = "read the audit trail"


PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: frozenset({Permission.READ}),
    Role.CUSTOMER: frozenset({Permission.READ, Permission.APPROVE, Permission.DOWNLOAD_DELIVERIES}),
    Role.DEVELOPER: frozenset(
        {
            Permission.READ,
            Permission.MANAGE_ROBOTS,
            Permission.MANAGE_RUNS,
            Permission.MANAGE_THRESHOLDS,
            Permission.MANAGE_RULES,
            Permission.MANAGE_SNAPSHOTS,
            Permission.DOWNLOAD_DELIVERIES,
            Permission.DOWNLOAD_RUN_FILES,
        }
    ),
    Role.ADMIN: frozenset(Permission),
}
