"""Gathering a snapshot's samples, failing records and changes, after its verdict is out."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from django.conf import settings

import scrapeqc
from apps.accounts.validation import storable
from apps.approvals.evidence import MOST_RECORDS, Gathered, Shown
from apps.approvals.models import Evidence
from apps.pipeline.attempts import attempt
from apps.pipeline.rule_testing import delivered_source, show

SAMPLE_RECORDS = 20


def gather_evidence(evidence_id: int) -> None:
    """The task. It does nothing if the work is done or under way."""
    attempt(
        Evidence,
        evidence_id,
        prepare=_prepare,
        succeed=_store,
        fail=lambda evidence, cause: _store(evidence, (b"", cause)),
        seconds=settings.SCRAPEQC_CHECK_SECONDS,
    )


def _prepare(evidence: Evidence) -> Callable[[Path], tuple[bytes, str]]:
    snapshot = evidence.snapshot
    source, tests = delivered_source(snapshot), list(snapshot.tests.all())
    removed = snapshot.previous.run.removal_notice if snapshot.previous else ""
    previous = delivered_source(snapshot.previous) if snapshot.previous and not removed else None
    identity = snapshot.rules_document.get("identity") or snapshot.robot.identity

    def gather(scratch: Path) -> tuple[bytes, str]:
        paths, at = source.lay_out(scratch), source.records_at
        samples, changes, cause = {}, None, removed
        for table in snapshot.tables or [""]:
            first = islice(
                scrapeqc.records(paths, table=table or None, records_at=at), SAMPLE_RECORDS
            )
            samples[table] = [Shown(row, scrapeqc.flatten(record)) for row, record in first]
        failing = {
            test.pk: show(paths, test.table, test.outcome.failing_rows()[:MOST_RECORDS], at)
            for test in tests
            if test.outcome
        }
        try:
            if previous:
                changes = scrapeqc.changes(
                    paths,
                    previous.lay_out(scratch),
                    identity=identity,
                    records_at=at,
                    previous_records_at=previous.records_at,
                    most=MOST_RECORDS,
                )
        except scrapeqc.InputError as refusal:
            cause = str(refusal)
        error = cause and f"The changes since the last delivery could not be worked out: {cause}"
        return Gathered(samples=samples, failing=failing, changes=changes).to_json(), error

    return gather


def _store(evidence: Evidence, gathered: tuple[bytes, str]) -> None:
    evidence.content, evidence.error = gathered[0], storable(gathered[1])
    evidence.save(update_fields=["content", "error"])
