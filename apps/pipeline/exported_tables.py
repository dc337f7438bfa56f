"""Which of an organization's tables are exported, and their rows as readable JSON."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

from django.db.models import BinaryField, F, JSONField, Model, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Length
from django_scopes import scopes_disabled

from apps.accounts.models import Member
from apps.alerts.models import OutboxEmail
from apps.runs.models import Emit

# Each with the columns that are held back. A test fails for a table that is in neither list.
EXPORTED: dict[str, tuple[str, ...]] = {
    "accounts.ApiKey": ("sha256",),
    "accounts.AuditEntry": (),
    "accounts.Invitation": ("sha256",),
    "accounts.Member": (),
    "alerts.Alert": (),
    "alerts.Bounce": (),
    "alerts.MutedTopic": (),
    "alerts.Notification": (),
    "alerts.OutboxEmail": ("key",),  # an invitation's holds the hash of its token
    "alerts.Webhook": ("url", "secret"),
    "alerts.WebhookMessage": (),
    "approvals.Evidence": (),
    "approvals.Export": (),
    "approvals.RuleVersion": (),
    "approvals.Snapshot": (),
    "approvals.SnapshotTest": (),
    "entities.DefaultReview": (),
    "entities.GroupReview": (),
    "entities.RunResolution": (),
    "qc.FireDrill": (),
    "qc.Snooze": (),
    "qc.Thresholds": (),
    "qc.Training": (),
    "robots.Robot": (),
    "runs.Emit": (),
    "runs.Fork": (),
    "runs.Run": (),
    "runs.RunFile": (),
    "runs.RunInputs": (),
    "runs.RunResult": (),
}
LEFT_OUT = {
    "api.IdempotentPost": "Copies of recent API answers, kept only to answer a repeat.",
    "qc.SummaryPart": "An index for charts, made from the profiles and verdicts.",
    "runs.DiscardedFile": "The names of removed files, on their way out of the storage.",
}
ROWS_AT_ONCE = 500
BYTES_AT_ONCE = 4 * 2**20


def each_row(rows: QuerySet[Any]) -> Iterator[Any]:
    """A few MB at a time, with no cursor left open while a slow client reads."""
    size: Any = Value(0)
    for field in rows.model._meta.fields:
        if isinstance(field, BinaryField | TextField | JSONField):
            column = (
                Cast(field.name, TextField()) if isinstance(field, JSONField) else F(field.name)
            )
            size += Coalesce(Length(column), 0)
    rows, after = rows.order_by("pk"), 0
    whole = rows.prefetch_related(*(field.name for field in rows.model._meta.many_to_many))
    while sizes := list(rows.filter(pk__gt=after).values_list("pk", size)[:ROWS_AT_ONCE]):
        held = 0
        for pk, row_size in sizes:
            held += row_size
            if held >= BYTES_AT_ONCE or pk == sizes[-1][0]:
                with scopes_disabled():  # for the prefetch; `rows` are of one organization
                    batch = list(whole.filter(pk__gt=after, pk__lte=pk))
                yield from batch
                after, held = pk, 0


def readable(row: Model, held_back: tuple[str, ...] = ()) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field in row._meta.fields:
        if field.name not in held_back:
            value = field.value_from_object(row)
            values[field.attname] = (
                _decoded(row, value) if isinstance(field, BinaryField) else value
            )
    for many in row._meta.many_to_many:
        with scopes_disabled():
            values[many.name] = [other.pk for other in many.value_from_object(row)]
    if isinstance(row, Member):
        values |= {"email": row.user.email, "name": row.user.name, "time_zone": row.user.time_zone}
    if isinstance(row, OutboxEmail):
        values |= row.erased_when_over()  # an invitation's link is a way in
    return values


def _decoded(row: Model, content: bytes | memoryview) -> Any:
    if not content:
        return None
    if isinstance(row, Emit):  # JSON Lines, left as they were spelled
        return zlib.decompress(content).decode(errors="backslashreplace")
    return json.loads(bytes(content))
