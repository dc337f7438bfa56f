"""What the passing of time does to snapshots. Any number of sweepers may call it at once."""

from contextlib import suppress

from django.db.models import Q
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.approvals.access import tests_of
from apps.approvals.models import DeliveredAs, Snapshot
from apps.approvals.moves import REMIND_EVERY, locked, move
from apps.approvals.telling import remind
from apps.approvals.workflow import Action

BATCH = 200


def act_on_deadlines() -> None:
    now = timezone.now()
    with scopes_disabled():
        due = Snapshot.objects.filter(Q(auto_deliver_at__lte=now) | Q(remind_at__lte=now))
        oldest = list(due.select_related("organization", "robot").order_by("finished_at")[:BATCH])
    for snapshot in oldest:
        with suppress(WrongState), locked(snapshot):  # the robot may have been deleted
            if snapshot.auto_deliver_at and snapshot.auto_deliver_at <= now:
                text = "Delivered automatically, after 14 days with no answer from the customer."
                how = DeliveredAs.AUTOMATICALLY
                move(Actor.system(), Action.DELIVER_AUTOMATICALLY, snapshot, text, how)
            elif snapshot.remind_at and snapshot.remind_at <= now:
                remind(snapshot, list(tests_of(snapshot)))
                snapshot.remind_at = now + REMIND_EVERY
                snapshot.save(update_fields=["remind_at"])
                audit.record(Actor.system(), "snapshot.reminded", snapshot, text="Reminder sent.")
