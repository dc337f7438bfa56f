"""A run's files, on their way into storage and out to the engine."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.template.defaultfilters import filesizeformat

from apps.accounts.errors import Invalid
from apps.accounts.models import Organization
from apps.accounts.validation import storable
from apps.runs.models import RunFile

MAX_NAME_BYTES = 240


@contextmanager
def storing(organization: Organization, files: Sequence["File[Any]"]) -> Iterator[list[RunFile]]:
    """Store the files and give their unsaved rows. If the block fails, the files are removed."""
    _refuse_past_limits(files)
    rows: list[RunFile] = []
    try:
        for file in files:
            digest, size = hashlib.sha256(), 0
            for chunk in file.chunks():
                digest.update(chunk)
                size += len(chunk)
            name = _plain_name(file.name or "")
            content = default_storage.save(f"{organization.pk}/{uuid.uuid4().hex}", file)
            rows.append(
                RunFile(
                    organization=organization,
                    name=name,
                    content=content,
                    size=size,
                    sha256=digest.hexdigest(),
                )
            )
        yield rows
    except BaseException:
        discard([row.content.name or "" for row in rows])
        raise


def discard(stored_names: Sequence[str]) -> None:
    for name in stored_names:
        default_storage.delete(name)


def lay_out(files: Sequence[RunFile], directory: Path) -> list[Path]:
    """Local paths that bear the uploaded names, which the engine reads and quotes."""
    paths = []
    for number, file in enumerate(files):
        path = directory / str(number) / file.name  # two files may share a name
        path.parent.mkdir()
        try:
            path.hardlink_to(file.content.path)
        except (NotImplementedError, OSError):  # the storage is remote, or on another disk
            with file.content.open("rb") as stored, path.open("wb") as local:
                shutil.copyfileobj(stored, local)
        paths.append(path)
    return paths


def _refuse_past_limits(files: Sequence["File[Any]"]) -> None:
    if not files:
        raise Invalid("A run needs at least one file.", "file")
    if len(files) > settings.SCRAPEQC_MAX_RUN_FILES:
        raise Invalid(f"A run can have at most {settings.SCRAPEQC_MAX_RUN_FILES:,} files.", "file")
    if sum(file.size for file in files) > settings.SCRAPEQC_MAX_RUN_BYTES:
        limit = filesizeformat(settings.SCRAPEQC_MAX_RUN_BYTES)
        raise Invalid(f"A run's files can hold at most {limit} together.", "file")


def _plain_name(name: str) -> str:
    """The name without directories, cut from the left so that its suffix survives."""
    name = re.split(r"[/\\]", storable(name))[-1]
    name = re.sub(r"[\x00-\x1f\x7f]", " ", name).strip()
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(".") else "upload"
