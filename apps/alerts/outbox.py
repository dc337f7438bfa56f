"""Mail is written in the transaction of the change that it tells of, and sent afterwards.

A row is marked sent after sending, so a crash in between repeats a message and never loses one.
"""

import logging
import time
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts.models import Organization, User
from apps.alerts import daily, transport
from apps.alerts.models import OutboxEmail

logger = logging.getLogger(__name__)

LEASE = timedelta(minutes=5)
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=30)
MAX_ATTEMPTS = 150  # about three days
# A slow mail server must not keep the sweeper from its other work.
SECONDS_PER_SWEEP = 10


def queue_email(
    *,
    organization: Organization,
    recipients: Iterable[str],
    subject: str,
    text: str,
    html: str,
    key: str,
) -> None:
    """Write one row for each address. An address that already has this `key` is passed over."""
    addresses = dict.fromkeys(map(User.objects.normalize_email, recipients))
    rows = [
        OutboxEmail(
            organization=organization,
            key=key,
            recipient=address,
            subject=" ".join(subject.split()),
            text=text,
            html=html,
        )
        for address in addresses
        if address
    ]
    with scope(organization=organization):
        OutboxEmail.objects.bulk_create(rows, ignore_conflicts=True)


def send_due() -> None:
    """Send what is due, in every organization. Any number of processes may call this at once."""
    deadline = time.monotonic() + SECONDS_PER_SWEEP
    with scopes_disabled():
        _queue_daily_emails()
        while time.monotonic() < deadline and (email := _next_due()):
            if _claim(email):
                _attempt(email)


def _queue_daily_emails() -> None:
    for organization, day in daily.due_days():
        with transaction.atomic():
            for member, letter, key in daily.take_letters(organization, day):
                queue_email(organization=organization, recipients=[member.email], key=key, **letter)


def _next_due() -> OutboxEmail | None:
    return OutboxEmail.objects.filter(due_at__lte=timezone.now()).order_by("due_at", "pk").first()


def _claim(email: OutboxEmail) -> bool:
    unclaimed = OutboxEmail.objects.filter(pk=email.pk, due_at=email.due_at)
    email.attempts += 1
    return bool(unclaimed.update(due_at=timezone.now() + LEASE, attempts=F("attempts") + 1))


def _attempt(email: OutboxEmail) -> None:
    row = OutboxEmail.objects.filter(pk=email.pk, sent_at=None)
    try:
        transport.send(email)
    except Exception as error:
        again = email.attempts < MAX_ATTEMPTS and not transport.is_final(error)
        wait = min(FIRST_WAIT * 2 ** min(email.attempts - 1, 20), LONGEST_WAIT)
        cause = f"{type(error).__name__}: {error}".replace("\0", "")
        row.update(due_at=timezone.now() + wait if again else None, last_error=cause)
        outcome = f"trying again in {wait}" if again else "giving up"
        logger.warning("Mail to %s was not sent (%s); %s.", email.recipient, cause, outcome)
    else:
        row.update(due_at=None, sent_at=timezone.now(), last_error="")
