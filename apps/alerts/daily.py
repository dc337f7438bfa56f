"""The daily email: all of a day's held alerts, in one message for each member."""

from collections import defaultdict
from datetime import date

from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.accounts.models import Member, Organization
from apps.alerts.letters import Letter, render_letter
from apps.alerts.models import Alert

LISTED_PER_SERIES = 20


def due_days() -> list[tuple[Organization, date]]:
    due = Alert.objects.filter(due_at__lte=timezone.now()).order_by()
    days = list(due.values_list("organization", "day").distinct())
    organizations = Organization.objects.in_bulk({pk for pk, _ in days})
    return [(organizations[pk], day) for pk, day in days]


def take_letters(organization: Organization, day: date) -> list[tuple[Member, Letter, str]]:
    """Each member's letter and its key. Call this in the transaction that queues them."""
    waiting = Alert.objects.filter(organization=organization, day=day).exclude(due_at=None)
    alerts = list(waiting.select_for_update().order_by("pk").prefetch_related("recipients__user"))
    if not alerts:
        return []
    waiting.filter(pk__lte=alerts[-1].pk).update(due_at=None)

    alerts_of: dict[Member, list[Alert]] = defaultdict(list)
    for alert in alerts:
        for member in alert.recipients.all():
            if member.user.is_active:
                alerts_of[member].append(alert)
    key = f"daily:{day}:{alerts[-1].pk}"
    return [(member, _letter(organization, day, held), key) for member, held in alerts_of.items()]


def _letter(organization: Organization, day: date, alerts: list[Alert]) -> Letter:
    series: dict[str, list[Alert]] = defaultdict(list)
    for alert in reversed(alerts):
        series[alert.series].append(alert)
    groups = [
        {
            "headline": repeats[0].headline,
            "count": len(repeats),
            "alerts": repeats[:LISTED_PER_SERIES],
            "unlisted": len(repeats[LISTED_PER_SERIES:]),
        }
        for repeats in series.values()
    ]
    count = f"{len(alerts)} more alert{pluralize(len(alerts))}"
    return render_letter(
        "daily",
        subject=f"{organization.name}: {count} on {day.day} {day:%b %Y}",
        context={"organization": organization, "day": day, "count": count, "groups": groups},
    )
