import hashlib
from collections.abc import Callable, Collection
from datetime import UTC, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone
from django_scopes import scope

from apps.accounts.models import Member, Organization
from apps.alerts.letters import Letter
from apps.alerts.models import Alert
from apps.alerts.outbox import queue_email

AT_ONCE_PER_DAY = 3


def raise_alert(
    *,
    organization: Organization,
    recipients: Collection[Member],
    key: str,
    series: str,
    headline: str,
    detail: str,
    url: str,
    write_letter: Callable[[bool], Letter],
) -> None:
    """Email an alert now or, after the day's third of its `series`, hold it for the daily email.

    A repeat of `key` does nothing. `headline`, `detail` and `url` are what the daily email says of
    it. `write_letter` is told whether this is the last of its series to be sent at once today.

    Call it with the series' robot locked, or two workers could both count two earlier alerts.
    Locking the organization here would deadlock with an upload, which locks that first.
    """
    today = timezone.now().astimezone(UTC).date()
    series = hashlib.sha256(series.encode(errors="replace")).hexdigest()
    with scope(organization=organization), transaction.atomic():
        if Alert.objects.filter(key=key).exists():
            return
        earlier = Alert.objects.filter(series=series, day=today).count()
        held = earlier >= AT_ONCE_PER_DAY
        alert = Alert.objects.create(
            organization=organization,
            key=key,
            series=series,
            day=today,
            headline=headline,
            detail=detail,
            url=url,
            held=held,
            due_at=datetime.combine(today + timedelta(days=1), time.min, UTC) if held else None,
        )
        alert.recipients.add(*recipients)
        if not held:
            queue_email(
                organization=organization,
                recipients=[member.email for member in recipients],
                key=key,
                for_member=True,
                **write_letter(earlier + 1 == AT_ONCE_PER_DAY),
            )
