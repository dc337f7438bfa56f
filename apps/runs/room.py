"""Whether an organization has room for a run: its upload limit and its storage limit."""

from django.db.models import Sum
from django.template.defaultfilters import filesizeformat
from django_scopes import scope

from apps.accounts.errors import Invalid
from apps.accounts.limits import limits_of
from apps.accounts.models import Organization
from apps.accounts.services import lock_organization
from apps.runs.models import KEPT, UNASSEMBLED, Fork, Run, RunFile


class TooLarge(Invalid):
    status_code = 413


class OverStorageLimit(Invalid):
    # Not 413, on which a client gives the run up, nor 507, on which it sends it again at once.
    status_code = 402


def stored_bytes(organization: Organization) -> int:
    """Run files, and emits that are not yet in one. Added up each time, so it cannot drift."""
    with scope(organization=organization):
        files = RunFile.objects.filter(KEPT)
        forks = Fork._base_manager.filter(run__in=Run.objects.filter(UNASSEMBLED))
        return sum(rows.aggregate(size=Sum("size", default=0))["size"] for rows in (files, forks))


def require_upload_size(organization: Organization, size: int) -> None:
    if size > (limit := limits_of(organization).upload_bytes):
        raise TooLarge(
            f"A run may hold at most {_in_words(limit)}: that is this organization's upload limit."
        )


def require_storage(organization: Organization, size: int) -> None:
    limit = limits_of(organization).storage_bytes
    if limit and size and (used := stored_bytes(organization)) + size > limit:
        raise OverStorageLimit(
            f"This would pass the organization's storage limit of {_in_words(limit)}, of which "
            f"{_in_words(used)} is used. An admin can shorten how long run files are kept, or ask "
            "the portal's staff for more."
        )


def require_room(organization: Organization, size: int) -> None:
    """For an early refusal. Only `claim_storage` holds against uploads at the same time."""
    require_upload_size(organization, size)
    require_storage(organization, size)


def claim_storage(organization: Organization, size: int) -> None:
    """Call it first in the transaction that stores the bytes. Other claims wait until that ends."""
    require_storage(lock_organization(organization), size)


def _in_words(size: int) -> str:
    return filesizeformat(size).replace("\xa0", " ")
