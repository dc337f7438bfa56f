"""Whether the portal could have heard from a robot, which is not to blame for its downtime."""

from datetime import timedelta

from django.db.models import Case, F, Value, When
from django.utils import timezone

from apps.pipeline.models import Listening

NOTE_EVERY = timedelta(seconds=3)
DOWN_AFTER = timedelta(seconds=15)


def note_listening() -> None:
    """`serve` calls this for as long as its web server runs."""
    now = timezone.now()
    since = Case(When(until__lt=now - DOWN_AFTER, then=Value(now)), default=F("since"))
    if not Listening.objects.update(since=since, until=now):
        Listening.objects.get_or_create(pk=1, defaults={"since": now, "until": now})


def listening_for() -> timedelta:
    """How long some web server and the database have both been up, with no break."""
    span = Listening.objects.first()
    if span is None:  # the web server is not one that `serve` started
        return timedelta.max
    return timedelta(0) if timezone.now() - span.until > DOWN_AFTER else span.until - span.since
