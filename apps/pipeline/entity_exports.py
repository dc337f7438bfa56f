"""Downloading a run with its entities. Nothing is kept, as the run may be resolved again."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.http import FileResponse
from django_scopes import scope

import scrapeqc
from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.approvals.access import snapshot_of
from apps.entities.access import require_export, require_result
from apps.pipeline.downloads import require_format
from apps.pipeline.on_request import run_for_request
from apps.runs.models import Run
from apps.runs.source import source_of


def download_entities(
    *, actor: Actor, run: Run, format: str = "csv", one_per_entity: bool = False
) -> FileResponse:
    """Every record with an entity id column, or one record for each entity."""
    require_export(actor, run)
    require_format(format)
    result, snapshot = require_result(run), snapshot_of(run)
    read_otherwise = snapshot and snapshot.records_at != run.records_at
    if read_otherwise and not actor.may(Permission.DOWNLOAD_RUN_FILES):
        raise WrongState("This run has been read in another way since it was delivered.")
    with scope(organization=run.organization), ExitStack() as on_failure:
        source = source_of(run)
        # Opened before the fork, so it outlives the child's scratch directory.
        file = on_failure.enter_context(tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR))

        def write(scratch: Path) -> str:
            path = scrapeqc.export_entities(
                source.lay_out(scratch),
                result,
                scratch / f"export.{format}",
                format,
                one_per_entity=one_per_entity,
                records_at=source.records_at,
            )
            with path.open("rb") as made:
                shutil.copyfileobj(made, file)
            file.flush()
            return path.suffix

        suffix = run_for_request(write, seconds=settings.SCRAPEQC_CHECK_SECONDS)
        require_export(actor, run)  # an export can take minutes
        audit.record(actor, "entities.downloaded", run, format=format, one_each=one_per_entity)
        on_failure.pop_all()
    file.seek(0)
    label = "one-per-entity" if one_per_entity else "with-entities"
    name = f"{run.robot.slug}-run-{run.pk}-{label}{suffix}"
    return FileResponse(
        file, as_attachment=True, filename=name, content_type="application/octet-stream"
    )
