from typing import Any

from apps.accounts.actors import Actor
from apps.accounts.models import AuditEntry, Organization, TenantModel
from apps.accounts.validation import storable, storable_json


def record(actor: Actor, action: str, target: TenantModel | Organization, **details: Any) -> None:
    """Add to the audit trail. Call it inside the transaction that makes the change."""
    AuditEntry.objects.create(
        organization_id=target.pk if isinstance(target, Organization) else target.organization_id,
        actor=storable(actor.label),
        action=action,
        target_type=target._meta.model_name or "",
        target_id=target.pk,
        target=storable(str(target)),
        details=storable_json(details),
    )
