"""An address that bounced gets no mail for a while, or until an admin resumes it."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.models import Member, Organization
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line
from apps.alerts.models import Bounce

PAUSE = timedelta(days=7)


def bounces_of(organization: Organization) -> QuerySet[Bounce]:
    with scope(organization=organization):
        return Bounce.objects.filter(until__gt=timezone.now()).select_related("member__user")


def on_tracking_event(event: Any, **_: Any) -> None:
    """Receives anymail's `tracking` signal."""
    # Anymail calls Postmark's full mailbox a bounce too, and that must not silence alerts.
    soft = isinstance(event.esp_event, dict) and event.esp_event.get("Type") == "SoftBounce"
    hard = event.reject_reason in ("bounced", "invalid") or (
        event.event_type == "bounced" and not event.reject_reason
    )
    if hard and not soft and event.recipient:
        record_bounce(address=event.recipient, reason=event.description or event.mta_response or "")


def record_bounce(*, address: str, reason: str) -> None:
    details = {"reason": one_line(reason)[:500], "until": timezone.now() + PAUSE}
    with scopes_disabled(), transaction.atomic():
        for member in Member.objects.filter(user__email__iexact=one_line(address)):
            Bounce.objects.update_or_create(
                organization=member.organization, member=member, defaults=details
            )
            audit.record(Actor.system(), "member.email_bounced", member, **details)


def resume_email(*, actor: Actor, member: Member) -> None:
    with actor.changing(member.organization, Permission.MANAGE_MEMBERS):
        if Bounce.objects.filter(member=member).delete()[0]:
            audit.record(actor, "member.email_resumed", member)
