"""Telling people of a change, in the portal and by email."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.models import Member, Organization, User
from apps.alerts.letters import Letter
from apps.alerts.models import Notification
from apps.alerts.outbox import queue_email
from apps.alerts.subjects import Topic


def notify(
    *,
    organization: Organization,
    recipients: Collection[Member],
    key: str,
    headline: str,
    detail: str,
    url: str,
    letter: Letter,
    topic: str = Topic.APPROVALS,
) -> None:
    """Call it in the transaction of the change. A repeat of `key` does nothing."""
    told = {"key": key, "headline": headline, "detail": detail, "url": url}
    rows = [Notification(organization=organization, member=member, **told) for member in recipients]
    Notification.objects.bulk_create(rows, ignore_conflicts=True)
    emails = [member.email for member in recipients]
    queue_email(
        organization=organization,
        recipients=emails,
        key=key,
        topic=topic,
        for_member=True,
        **letter,
    )


def notifications_of(
    user: User, organization: Organization | None = None
) -> QuerySet[Notification]:
    """Newest first, in one of the person's organizations or in all."""
    with scopes_disabled():
        mine = Notification.objects.filter(member__user=user).select_related("organization")
    return mine.filter(organization=organization) if organization else mine


def unread_count(user: User, organization: Organization | None = None) -> int:
    return notifications_of(user, organization).filter(read_at=None).count()


def mark_read(
    *,
    user: User,
    organization: Organization | None = None,
    ids: Collection[int] | None = None,
    url: str | None = None,
) -> int:
    """Those with these ids, those that lead to this page, or all."""
    unread = notifications_of(user, organization).filter(read_at=None)
    if ids is not None:
        unread = unread.filter(pk__in=ids)
    if url is not None:
        unread = unread.filter(url=url)
    return unread.update(read_at=timezone.now())
