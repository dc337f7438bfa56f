"""A test's failing records, page by page. Before delivery a customer gets the first 100."""

from typing import NamedTuple

from django.conf import settings

from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid
from apps.accounts.roles import Permission
from apps.approvals.access import may_see_all_records
from apps.approvals.evidence import MOST_RECORDS, Shown, evidence_of
from apps.approvals.models import Snapshot, SnapshotTest
from apps.pipeline.on_request import run_for_request
from apps.pipeline.rule_testing import delivered_source, show


class FailingPage(NamedTuple):
    records: list[Shown]
    total: int
    visible: int  # how many of them this actor may see
    missing_inputs: list[str]


def failing_records(
    *,
    actor: Actor,
    snapshot: Snapshot,
    test: SnapshotTest,
    offset: int = 0,
    limit: int = MOST_RECORDS,
) -> FailingPage:
    actor.require(Permission.READ, snapshot.organization)
    if offset < 0 or not 1 <= limit <= MOST_RECORDS:
        raise Invalid(f"A page starts at 0 or later, and holds 1 to {MOST_RECORDS} records.")
    if test.outcome is None:
        return FailingPage([], 0, 0, [])
    most = None if may_see_all_records(actor, snapshot) else MOST_RECORDS
    if most and offset >= most:
        raise Forbidden(f"You may see only the first {most} failing records of this snapshot.")
    every = test.outcome.failing_rows()
    visible = every[:most]
    rows = visible[offset : offset + limit]
    records = evidence_of(snapshot).failing.get(test.pk, [])[offset : offset + len(rows)]
    if len(records) < len(rows):
        source = delivered_source(snapshot)
        records = run_for_request(
            lambda scratch: show(source.lay_out(scratch), test.table, rows, source.records_at),
            seconds=settings.SCRAPEQC_PREVIEW_SECONDS,
        )
    return FailingPage(records, len(every), len(visible), list(test.outcome.missing_inputs[:most]))
