"""Queues what happened for an organization's webhooks, as JSON or as a Slack message."""

import html
import json
from collections.abc import Mapping

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from django_scopes import scope

from apps.accounts.models import Organization
from apps.accounts.validation import one_line, storable
from apps.alerts.models import Webhook, WebhookMessage

SLACK_TEXT_LENGTH = 3000


def announce(
    *,
    organization: Organization,
    event: str,
    key: str,
    title: str,
    text: str,
    url: str,
    data: Mapping[str, object],
) -> None:
    """Call it in the transaction of the change. A repeat of `event` and `key` does nothing."""
    with scope(organization=organization):
        messages = [
            compose(webhook, event=event, key=key, title=title, text=text, url=url, data=data)
            for webhook in Webhook.objects.filter(enabled=True).select_related("organization")
            if event in webhook.events
        ]
        WebhookMessage.objects.bulk_create(messages, ignore_conflicts=True)


def compose(
    webhook: Webhook,
    *,
    event: str,
    key: str,
    title: str,
    text: str,
    url: str,
    data: Mapping[str, object],
) -> WebhookMessage:
    """The unsaved message. `url` is a page's path, or its whole address."""
    title, text = one_line(title), storable(text)
    url = settings.SCRAPEQC_URL + url if url.startswith("/") else url
    payload: dict[str, object]
    if webhook.kind == Webhook.Kind.SLACK:
        payload = _for_slack(title, text, url)
    else:
        payload = {
            "type": event,
            "timestamp": timezone.now(),
            "organization": webhook.organization.slug,
            "title": title,
            "text": text,
            "url": url,
            "data": data,
        }
    return WebhookMessage(
        organization=webhook.organization,
        webhook=webhook,
        event=event,
        key=key,
        title=title,
        body=json.dumps(payload, cls=DjangoJSONEncoder),
    )


def _for_slack(title: str, text: str, url: str) -> dict[str, object]:
    """Users' words go in as escaped plain text, which can neither mention anyone nor link."""
    parts = [
        {"type": "plain_text", "text": _escaped(words), "emoji": False}
        for words in (title, text)
        if words.strip()
    ]
    parts.append({"type": "mrkdwn", "text": f"<{url}|Open in ScrapeQC>"})
    blocks = [{"type": "section", "text": part} for part in parts]
    return {"text": _escaped(title), "mrkdwn": False, "unfurl_links": False, "blocks": blocks}


def _escaped(words: str) -> str:
    escaped = html.escape(words, quote=False)
    return escaped if len(escaped) <= SLACK_TEXT_LENGTH else escaped[: SLACK_TEXT_LENGTH - 1] + "…"
