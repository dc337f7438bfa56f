"""Posts webhooks' messages. It has its own cluster, so that no email waits for an endpoint."""

import ipaddress
from datetime import timedelta
from typing import Any

import requests
from django.conf import settings
from django.utils import timezone
from django_scopes import scopes_disabled
from requests_hardened import Config, HTTPSession
from requests_hardened.ip_filter import InvalidIPAddress, filter_host
from standardwebhooks import Webhook as Signer

from apps.alerts.models import Webhook, WebhookMessage
from apps.alerts.retrying import NotSent, send_each_due

TIMEOUT = (5, 10)
REST_AFTER_TIMEOUT = timedelta(minutes=1)
PASSING_STATUSES = {408, 429}
PRIVATE = "This address is private or loopback, which this portal does not post to."
LOCKED = (
    "This webhook was saved under a secret key that the portal no longer has. Have that key put"
    " in SCRAPEQC_SECRET_KEY_FALLBACKS, or delete the webhook and add it again."
)


def is_refused_address(host: str) -> bool:
    """Whether this is a refused IP address. A name is judged each time it is looked up."""
    if settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE:
        return False
    try:
        filter_host(str(ipaddress.ip_address(host)), 443, allow_loopback=False)
    except ValueError:
        return False
    except requests.RequestException:
        return True
    return False


def post_due() -> None:
    with scopes_disabled():
        messages = WebhookMessage.objects.filter(webhook__enabled=True).select_related("webhook")
        send_each_due(messages, _post)


def _post(message: WebhookMessage) -> None:
    if message.webhook.locked:
        raise NotSent(LOCKED)
    # The library's errors quote the URL, which may be a secret: none of their text is kept.
    try:
        _request(message)
    except NotSent as refusal:
        _rest(message.webhook, refusal.wait)
        raise
    except InvalidIPAddress:
        raise NotSent(PRIVATE, final=True) from None
    except requests.Timeout:
        _rest(message.webhook, REST_AFTER_TIMEOUT)
        raise NotSent("The endpoint did not answer in time.") from None
    except requests.exceptions.SSLError:
        raise NotSent("The endpoint's TLS or its certificate was not accepted.") from None
    except Exception as error:
        raise NotSent(f"The endpoint could not be reached ({type(error).__name__}).") from None


def _rest(webhook: Webhook, wait: timedelta) -> None:
    """Put off its other messages, so that a slow endpoint's backlog holds up nobody else."""
    if wait:
        until = timezone.now() + wait
        webhook.messages.filter(due_at__lt=until).update(due_at=until)


def _request(message: WebhookMessage) -> None:
    webhook, now = message.webhook, timezone.now()
    headers = {"Content-Type": "application/json"}
    if webhook.secret:
        headers |= {
            "webhook-id": message.public_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(webhook.secret).sign(message.public_id, now, message.body),
        }
    config = Config(
        ip_filter_enable=not settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE,
        ip_filter_allow_loopback_ips=False,
        never_redirect=True,
        default_timeout=TIMEOUT,
        user_agent_override="ScrapeQC",
    )
    with HTTPSession(config) as session:
        session.trust_env = False  # the server's .netrc and proxies are not for tenants' URLs
        hooks = {"response": _judge_answer}
        session.post(webhook.url, message.body.encode(), headers=headers, stream=True, hooks=hooks)


def _judge_answer(response: requests.Response, **_: Any) -> None:
    """A hook, because requests would otherwise read a redirect's body, however long."""
    response.close()
    status = response.status_code
    if 300 <= status < 400:
        raise NotSent(f"HTTP {status}: redirects are not followed.", final=True)
    if not 200 <= status < 300:
        raise NotSent(
            f"HTTP {status}",
            final=status < 500 and status not in PASSING_STATUSES,
            retry_after=response.headers.get("Retry-After", ""),
        )
