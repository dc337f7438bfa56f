"""Mail is written in the transaction of the change that it tells of, and sent afterwards."""

from collections.abc import Iterable

from django.db import transaction
from django_scopes import scope, scopes_disabled

from apps.accounts.models import Organization, User
from apps.alerts import daily, transport
from apps.alerts.models import MutedTopic, OutboxEmail
from apps.alerts.retrying import send_each_due
from apps.alerts.subjects import Topic


def queue_email(
    *,
    organization: Organization,
    recipients: Iterable[str],
    subject: str,
    text: str,
    html: str,
    key: str,
    topic: str = Topic.ALERTS,
) -> None:
    """Write one row for each address. Pass over one that has this `key`, or muted this `topic`."""
    addresses = dict.fromkeys(map(User.objects.normalize_email, recipients))
    with scope(organization=organization):
        muted = set(
            MutedTopic.objects.filter(topic=topic).values_list("member__user__email", flat=True)
        )
    rows = [
        OutboxEmail(
            organization=organization,
            key=key,
            topic=topic,
            recipient=address,
            subject=" ".join(subject.split()),
            text=text,
            html=html,
        )
        for address in addresses
        if address and address not in muted
    ]
    with scope(organization=organization):
        OutboxEmail.objects.bulk_create(rows, ignore_conflicts=True)


def send_due() -> None:
    """Send what is due, in every organization. Any number of processes may call this at once."""
    with scopes_disabled():
        _queue_daily_emails()
        send_each_due(OutboxEmail.objects.all(), transport.send)


def _queue_daily_emails() -> None:
    for organization, day in daily.due_days():
        with transaction.atomic():
            for member, letter, key in daily.take_letters(organization, day):
                queue_email(
                    organization=organization,
                    recipients=[member.email],
                    key=key,
                    topic=Topic.DAILY,
                    **letter,
                )
