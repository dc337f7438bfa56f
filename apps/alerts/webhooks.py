"""An organization's webhooks. The audit trail gets a URL's host, never its path or a secret."""

import base64
import secrets
import uuid
from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scope

from apps.accounts import audit
from apps.accounts.access import one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line, storable, validate
from apps.alerts.events import compose
from apps.alerts.models import Webhook, WebhookMessage
from apps.alerts.posting import LOCKED, PRIVATE, is_refused_address
from apps.alerts.subjects import Event

MAX_WEBHOOKS = 20


def webhooks_of(organization: Organization) -> QuerySet[Webhook]:
    with scope(organization=organization):
        return Webhook.objects.select_related("organization")


def access_webhook(organization: Organization, webhook_id: int | str) -> Webhook:
    return one_or_404(webhooks_of(organization), pk=webhook_id)


def create_webhook(
    *,
    actor: Actor,
    organization: Organization,
    name: str,
    url: str,
    kind: str = Webhook.Kind.SIGNED,
    events: Collection[str] = tuple(Event.values),
    enabled: bool = True,
) -> Webhook:
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        if Webhook.objects.count() >= MAX_WEBHOOKS:
            raise Invalid(f"An organization may have at most {MAX_WEBHOOKS} webhooks.")
        webhook = Webhook(
            organization=organization, name=name, url=url, kind=kind, events=events, enabled=enabled
        )
        if kind == Webhook.Kind.SIGNED:
            webhook.secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        _save(actor, "webhook.created", webhook)
    return webhook


def update_webhook(*, actor: Actor, webhook: Webhook, **changes: Any) -> Webhook:
    """`changes` may hold name, url, events and enabled."""
    with actor.changing(webhook.organization, Permission.MANAGE_SETTINGS):
        webhook = one_or_404(Webhook.objects.select_for_update(), pk=webhook.pk)
        if webhook.locked:
            raise WrongState(LOCKED)
        if changes.pop("kind", webhook.kind) != webhook.kind:
            raise Invalid("A webhook's kind cannot be changed. Add a new one.", "kind")
        for field in ("name", "url", "events", "enabled"):
            setattr(webhook, field, changes.get(field, getattr(webhook, field)))
        _save(actor, "webhook.changed", webhook)
    return webhook


def delete_webhook(*, actor: Actor, webhook: Webhook) -> None:
    with actor.changing(webhook.organization, Permission.MANAGE_SETTINGS):
        audit.record(actor, "webhook.deleted", webhook, host=webhook.host)
        webhook.delete()


def send_test(*, actor: Actor, webhook: Webhook) -> WebhookMessage:
    with actor.changing(webhook.organization, Permission.MANAGE_SETTINGS):
        if not webhook.enabled:
            raise WrongState("This webhook is switched off. Switch it on to test it.")
        if webhook.messages.filter(event="test", attempts=0).exists():
            raise WrongState("A test is already waiting to be sent.")
        message = compose(
            webhook,
            event="test",
            key=uuid.uuid4().hex,
            title="A test from ScrapeQC",
            text=f"The webhook {webhook.name} works.",
            url=webhook.organization.get_absolute_url(),
            data={},
        )
        message.save()
        audit.record(actor, "webhook.tested", webhook)
    return message


def send_again(*, actor: Actor, webhook: Webhook) -> int:
    """Queue every message that was given up. Gives their number."""
    with actor.changing(webhook.organization, Permission.MANAGE_SETTINGS):
        given_up = webhook.messages.filter(due_at=None, sent_at=None)
        count = given_up.update(due_at=timezone.now(), attempts=0)
        audit.record(actor, "webhook.sent_again", webhook, messages=count)
    return count


def _save(actor: Actor, action: str, webhook: Webhook) -> None:
    webhook.name, webhook.url = one_line(webhook.name), storable(webhook.url).strip()
    if not webhook.events or set(webhook.events) - set(Event.values):
        raise Invalid(f"Choose one or more of these events: {', '.join(Event.values)}.", "events")
    webhook.events = [event for event in Event.values if event in webhook.events]
    validate(webhook, ["name", "kind", "url"])
    if is_refused_address(webhook.host):
        raise Invalid(PRIVATE, "url")
    webhook.save()
    details = {"host": webhook.host, "events": webhook.events, "enabled": webhook.enabled}
    audit.record(actor, action, webhook, **details)
