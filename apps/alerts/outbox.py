"""Mail is written in the transaction of the change that it tells of, and sent afterwards."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from django_scopes import scope, scopes_disabled
from django_stubs_ext import StrOrPromise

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
    text: StrOrPromise,
    html: StrOrPromise,
    key: str,
    topic: str = Topic.ALERTS,
    for_member: bool = False,
    secret: bool = False,
) -> None:
    """Write one row for each address. Pass over one that has this `key`, or muted this `topic`."""
    addresses = dict.fromkeys(map(User.objects.normalize_email, recipients))
    with scope(organization=organization):
        muted = set(
            MutedTopic.objects.filter(topic=topic).values_list("member__user__email", flat=True)
        )
    known = dict(User.objects.filter(email__in=addresses).values_list("email", "time_zone"))
    zones = {each: known.get(each, "UTC") for each in addresses if each and each not in muted}
    bodies = {}
    for zone in set(zones.values()):
        with timezone.override(zone), scope(organization=organization):
            bodies[zone] = {"text": str(text), "html": str(html)}
    rows = [
        OutboxEmail(
            organization=organization,
            key=key,
            topic=topic,
            recipient=address,
            subject=" ".join(subject.split()),
            for_member=for_member,
            secret=secret,
            **bodies[zone],
        )
        for address, zone in zones.items()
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
                    for_member=True,
                    **letter,
                )
