"""How every kind of outgoing message is claimed, sent and tried again.

A row is marked sent after sending, so a crash in between repeats a message and never loses one.
"""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.db.models import F, QuerySet
from django.utils import timezone
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from apps.accounts.validation import storable
from apps.alerts.models import Outgoing

logger = logging.getLogger(__name__)
Row = TypeVar("Row", bound=Outgoing)

# A message whose sender was killed waits for this long.
LEASE = timedelta(minutes=2)
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=30)
LONGEST_RETRY_AFTER = timedelta(hours=6)
MAX_ATTEMPTS = 150  # about three days
# A slow server must not keep the sweeper from its other work.
SECONDS_PER_SWEEP = 10


class NotSent(Exception):
    """`cause` is stored and logged. `retry_after` is the header of that name."""

    def __init__(self, cause: str, *, final: bool = False, retry_after: str = "") -> None:
        super().__init__(cause)
        self.final = final
        try:
            seconds = Retry().parse_retry_after(retry_after)
        except (InvalidHeader, ValueError, OverflowError):
            seconds = 0
        self.wait = timedelta(seconds=min(seconds, LONGEST_RETRY_AFTER.total_seconds()))


def send_each_due(rows: QuerySet[Row], send: Callable[[Row], None]) -> None:
    """Any number of processes may call this at once. `send` raises NotSent."""
    deadline = time.monotonic() + SECONDS_PER_SWEEP
    while time.monotonic() < deadline:
        row = rows.filter(due_at__lte=timezone.now()).order_by("due_at", "pk").first()
        if row is None:
            return
        if claim(row):
            _attempt(row, send)


def claim(row: Outgoing) -> bool:
    unclaimed = type(row)._base_manager.filter(pk=row.pk, due_at=row.due_at)
    row.attempts += 1
    return bool(unclaimed.update(due_at=timezone.now() + LEASE, attempts=F("attempts") + 1))


def _attempt(row: Row, send: Callable[[Row], None]) -> None:
    stored = type(row)._base_manager.filter(pk=row.pk, sent_at=None)
    try:
        send(row)
    except NotSent as error:
        again = row.attempts < MAX_ATTEMPTS and not error.final
        wait = max(min(FIRST_WAIT * 2 ** min(row.attempts - 1, 20), LONGEST_WAIT), error.wait)
        cause = storable(str(error))
        erased = {} if again else row.erased_when_over()
        stored.update(due_at=timezone.now() + wait if again else None, last_error=cause, **erased)
        outcome = f"trying again in {wait}" if again else "giving up"
        logger.warning("%s was not sent (%s); %s.", row, cause, outcome)
    else:
        stored.update(due_at=None, sent_at=timezone.now(), last_error="", **row.erased_when_over())
