"""A run's records and their changes. Before delivery a customer gets the first 100."""

from collections.abc import Sequence

from django.conf import settings

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.roles import Permission
from apps.approvals.access import may_download, snapshot_of
from apps.approvals.evidence import MOST_RECORDS, Shown
from apps.pipeline.on_request import run_for_request
from apps.pipeline.rule_testing import show
from apps.runs.models import Run
from apps.runs.source import source_of


def may_see_whole_run(actor: Actor, run: Run) -> bool:
    actor.require(Permission.READ, run.organization)
    if actor.may(Permission.DOWNLOAD_RUN_FILES):
        return True
    snapshot = snapshot_of(run)
    return bool(snapshot and may_download(actor, snapshot))


def visible_rows(actor: Actor, run: Run) -> dict[str, int]:
    """How many of each table's first records the actor may see. The tables share the limit."""
    tables = run.profile.tables if run.profile else []
    visible = {table.name or "": table.rows for table in tables}
    if not may_see_whole_run(actor, run):
        left = MOST_RECORDS
        for done, name in enumerate(sorted(visible, key=visible.__getitem__)):
            visible[name] = min(visible[name], left // (len(visible) - done))
            left -= visible[name]
    return visible


def read_rows(run: Run, table: str, rows: Sequence[int]) -> list[Shown]:
    """The rows must lie within `visible_rows`."""
    source = source_of(run)
    return run_for_request(
        lambda scratch: show(source.lay_out(scratch), table, rows, source.records_at),
        seconds=settings.SCRAPEQC_PREVIEW_SECONDS,
    )


def record_changes(run: Run, other: Run, *, with_records: bool) -> scrapeqc.Changes:
    new, old, identity = source_of(run), source_of(other), run.robot.identity
    return run_for_request(
        lambda scratch: scrapeqc.changes(
            new.lay_out(scratch),
            old.lay_out(scratch),
            identity=identity,
            records_at=new.records_at,
            previous_records_at=old.records_at,
            most=MOST_RECORDS if with_records else 0,
        ),
        seconds=settings.SCRAPEQC_PREVIEW_SECONDS,
    )
