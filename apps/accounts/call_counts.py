"""Counts of calls by the clock's minute, which all web processes share through the database.

A process reserves calls in blocks and hands them out from memory, so few calls are a write. It
never lets too many through; what it has reserved and not used is lost when the minute ends.
"""

import threading
import time
from collections import Counter

from django.db import transaction

from apps.accounts.models import CallCount, Organization

# A count is written at most this often in a minute, and a process can waste one block of it.
BLOCKS = 200
# Older counts are deleted. A few minutes allow for machines whose clocks differ.
MINUTES_KEPT = 5


class Reserves:
    """What one process may still let through in one minute, by a count's name and its limit."""

    def __init__(self, minute: int) -> None:
        self.minute = minute
        self._left: Counter[tuple[str, int]] = Counter()
        self._used_up: set[tuple[str, int]] = set()
        self._lock = threading.Lock()

    def take(self, name: str, limit: int) -> bool:
        count = (name, limit)
        with self._lock:
            if self._left[count]:
                self._left[count] -= 1
                return True
            if count in self._used_up:
                return False
        # Outside the lock, so that a slow write holds up no other key's calls.
        granted = _reserve(name, self.minute, limit)
        with self._lock:
            if granted:
                self._left[count] += granted - 1
            else:
                self._used_up.add(count)
        return bool(granted)


_reserves = Reserves(0)


def count(name: str, limit: int | None) -> int:
    """Count one call. Gives the seconds to wait if it is over the limit, or else 0."""
    global _reserves
    if not limit:
        return 0
    minute, second = divmod(int(time.time()), 60)
    if _reserves.minute != minute:
        _reserves = Reserves(minute)
    return 0 if _reserves.take(name, limit) else 60 - second


def count_name(organization: Organization) -> str:
    return f"organization-{organization.pk}"


def calls_this_minute(organization: Organization) -> int:
    """With those that are reserved and not yet made."""
    counts = CallCount.objects.filter(name=count_name(organization), minute=int(time.time()) // 60)
    return counts.values_list("calls", flat=True).first() or 0


def _reserve(name: str, minute: int, limit: int) -> int:
    with transaction.atomic():
        row, is_new = CallCount.objects.select_for_update().get_or_create(name=name, minute=minute)
        granted = max(0, min(limit // BLOCKS + 1, limit - row.calls))
        row.calls += granted
        row.save(update_fields=["calls"])
    if is_new:
        CallCount.objects.filter(minute__lt=minute - MINUTES_KEPT).delete()
    return granted
