"""Downloading a delivery or a test's failing records. A file is made once, and then kept."""

import uuid
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse
from django_scopes import scope

import scrapeqc
from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.approvals.access import may_see_all_records, require_download
from apps.approvals.evidence import MOST_RECORDS
from apps.approvals.models import Export, Snapshot, SnapshotTest
from apps.pipeline.on_request import run_for_request
from apps.pipeline.rule_testing import delivered_source
from apps.runs.downloads import as_download
from apps.runs.services import lock_run
from apps.runs.source import RunSource, require_files

ORIGINAL = "original"
FORMATS = ("jsonl", "csv", "xlsx", "parquet")


def download_delivery(*, actor: Actor, snapshot: Snapshot, format: str = ORIGINAL) -> FileResponse:
    """The original file (a zip of several), or an export in one of FORMATS."""
    require_download(actor, snapshot)
    source = delivered_source(snapshot)
    if format != ORIGINAL:
        file = _kept(snapshot, format, "", _exporter(source, format))
    elif len(source.files) > 1:
        file = _kept(snapshot, ORIGINAL, "", lambda scratch: _zip(source, scratch))
    else:
        file = None
    snapshot.refresh_from_db(fields=["state", "reason"])  # an export can take minutes
    require_download(actor, snapshot)
    with scope(organization=snapshot.organization):
        audit.record(
            actor, "delivery.downloaded", snapshot.run, snapshot=snapshot.pk, format=format
        )
    return as_download(file or source.files[0])


def download_failing_records(
    *, actor: Actor, snapshot: Snapshot, test: SnapshotTest, format: str = "csv"
) -> FileResponse:
    """All of them, or the first 100 for whoever may see no more."""
    actor.require(Permission.READ, snapshot.organization)
    if test.outcome is None or not len(rows := test.outcome.failing_rows()):
        raise Invalid("This test has no failing records.")
    label = f"-test-{test.pk}-failing"
    if len(rows) > MOST_RECORDS and not may_see_all_records(actor, snapshot):
        rows, label = rows[:MOST_RECORDS], f"{label}-first-{MOST_RECORDS}"
    make = _exporter(delivered_source(snapshot), format, table=test.table or None, rows=rows)
    return as_download(_kept(snapshot, format, label, make))


def require_format(format: str) -> None:
    if format not in FORMATS:
        raise Invalid(f"The format must be one of: {', '.join(FORMATS)}.", "format")


def _exporter(source: RunSource, format: Any, **choice: Any) -> Callable[[Path], Path]:
    require_format(format)
    return lambda scratch: scrapeqc.export(
        source.lay_out(scratch),
        scratch / f"export.{format}",
        format,
        records_at=source.records_at,
        **choice,
    )


def _zip(source: RunSource, scratch: Path) -> Path:
    target, taken = scratch / "original.zip", set()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, file in enumerate(source.files, 1):
            name = f"{number}/{file.name}" if file.name.casefold() in taken else file.name
            taken.add(name.casefold())
            with archive.open(name, "w", force_zip64=True) as entry, file.content.open("rb"):
                entry.writelines(file.content.chunks())
    return target


def _kept(snapshot: Snapshot, format: str, label: str, make: Callable[[Path], Path]) -> Export:
    def make_and_store(scratch: Path) -> tuple[str, str]:
        path = make(scratch)
        with path.open("rb") as made:
            name = f"{snapshot.organization_id}/{uuid.uuid4().hex}"
            return default_storage.save(name, File(made)), path.suffix

    with scope(organization=snapshot.organization):
        key = format + label
        if export := snapshot.exports.filter(key=key).first():
            return export
        stored, suffix = run_for_request(make_and_store, seconds=settings.SCRAPEQC_CHECK_SECONDS)
        name = f"{snapshot.robot.slug}-{snapshot.finished_at:%Y-%m-%d}-{snapshot.pk}{label}{suffix}"
        try:
            with transaction.atomic():
                # Meanwhile the run's files may have been removed, or its robot deleted.
                snapshot.run.robot = snapshot.robot
                lock_run(snapshot.run)
                require_files(snapshot.run)
                export, created = Export.objects.get_or_create(
                    organization=snapshot.organization,
                    snapshot=snapshot,
                    key=key,
                    defaults={"name": name, "content": stored},
                )
        except WrongState:
            default_storage.delete(stored)
            raise
    if not created:
        default_storage.delete(stored)
    return export
