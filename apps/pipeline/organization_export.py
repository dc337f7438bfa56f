"""All of an organization's data as one zip, which is made as it is read and never stored."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Max, QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.models import Organization, TenantModel
from apps.accounts.roles import Permission
from apps.accounts.services import lock_organization
from apps.accounts.tenancy import tenant_models
from apps.approvals.models import Export
from apps.pipeline.exported_tables import EXPORTED, LEFT_OUT, each_row, readable
from apps.runs.models import Run, RunFile

VERSION = 1
CHUNK_BYTES = 2**20

Entry = tuple[str, Iterable[bytes]]


def export_organization(*, actor: Actor, organization: Organization) -> Iterator[bytes]:
    """The zip, piece by piece. It has the rows that exist now, each as it is when it is read."""
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        current = lock_organization(organization)
        audit.record(actor, "organization.exported", current)
    # A table's end is noted before that of those it points to, so no row points past an end.
    tables = {
        model: _present_rows(model, current)
        for model in reversed(tenant_models())
        if model._meta.label in EXPORTED and model is not RunFile
    }
    # A live run's emits may become files at any moment, so those are read last, and have no end.
    files = RunFile._base_manager.filter(organization=current, run__in=tables[Run])
    return _zipped(_entries(current, [*reversed(tables.values()), files]))


def download_organization(*, actor: Actor, organization: Organization) -> StreamingHttpResponse:
    name = f"{organization.slug}-{timezone.now():%Y-%m-%d}.zip"
    return StreamingHttpResponse(
        export_organization(actor=actor, organization=organization),
        content_type="application/zip",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def _present_rows(model: type[TenantModel], organization: Organization) -> QuerySet[Any]:
    rows = model._base_manager.filter(organization=organization)
    return rows.filter(pk__lte=rows.aggregate(last=Max("pk", default=0))["last"])


def _entries(organization: Organization, tables: list[QuerySet[Any]]) -> Iterator[Entry]:
    started_at, missing = timezone.now(), []
    yield "organization.json", [_json(readable(organization), indent=2)]
    for rows in tables:
        yield f"tables/{rows.model._meta.label_lower}.jsonl", _lines(rows)
    # After all the tables, which would otherwise be hours apart.
    for rows in tables:
        for file in each_row(rows) if rows.model in (RunFile, Export) else ():
            if not (path := _path(file)):
                continue
            try:
                stored = default_storage.open(file.content.name)
            except FileNotFoundError:
                missing.append(path)
                continue
            with stored:
                yield path, stored.chunks(CHUNK_BYTES)
    if not Organization.objects.filter(pk=organization.pk, deletion=None).exists():
        raise WrongState("This organization was deleted during its export, which is not whole.")
    manifest = {
        "version": VERSION,
        "started_at": started_at,
        "finished_at": timezone.now(),
        "missing_files": missing,
        "tables_left_out": LEFT_OUT,
        "columns_left_out": {table: names for table, names in EXPORTED.items() if names},
    }
    yield "manifest.json", [_json(manifest, indent=2)]


def _lines(rows: QuerySet[Any]) -> Iterator[bytes]:
    for row in each_row(rows):
        values = readable(row, EXPORTED[row._meta.label])
        if isinstance(row, RunFile | Export):
            values["content"] = _path(row)
        yield _json(values)


def _path(file: RunFile | Export) -> str | None:
    """In the zip. None for a file that retention has removed."""
    owner = f"runs/{file.run_id}" if isinstance(file, RunFile) else f"snapshots/{file.snapshot_id}"
    return f"files/{owner}/{file.pk}/{file.name}" if file.content else None


def _json(value: Any, indent: int | None = None) -> bytes:
    text = json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=indent)
    return f"{text}\n".encode(errors="backslashreplace")  # a lone surrogate becomes JSON's escape


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile puts each entry's size after its data."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def drain(self) -> bytes:
        data, self.held = bytes(self.held), bytearray()
        return data


def _zipped(entries: Iterable[Entry]) -> Iterator[bytes]:
    """After an error the zip's directory is never sent, so a part cannot pass for the whole."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in entries:
            with archive.open(name, "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    if len(pipe.held) >= CHUNK_BYTES:
                        yield pipe.drain()
            yield pipe.drain()
    yield pipe.drain()
