"""A run's files, on their way into storage."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from apps.accounts.errors import Invalid
from apps.accounts.models import Organization
from apps.accounts.outages import DatabaseAway, outage_behind
from apps.accounts.validation import one_line, storable
from apps.runs.hashing import sha256_of
from apps.runs.models import MAX_TABLE_LENGTH, RunFile

MAX_NAME_BYTES = 240


@contextmanager
def storing(
    organization: Organization, files: Sequence["File[Any]"], tables: Sequence[str]
) -> Iterator[list[RunFile]]:
    """Store the files and give their unsaved rows. If the block fails, the files are removed."""
    _refuse_past_limits(files)
    rows: list[RunFile] = []
    try:
        for file, table in zip(files, _table_names(files, tables), strict=True):
            sha256, size = sha256_of(file), file.size
            name = _plain_name(file.name or "")
            content = default_storage.save(f"{organization.pk}/{uuid.uuid4().hex}", file)
            rows.append(
                RunFile(
                    organization=organization,
                    name=name,
                    table=table,
                    content=content,
                    size=size,
                    sha256=sha256,
                )
            )
        yield rows
    except BaseException as error:
        # A commit that got no answer may have taken effect, and then its run needs the files.
        if not (rows and rows[0].pk and isinstance(outage_behind(error), DatabaseAway)):
            discard([row.content.name or "" for row in rows])
        raise


def discard(stored_names: Sequence[str]) -> None:
    for name in stored_names:
        default_storage.delete(name)


def _table_names(files: Sequence["File[Any]"], tables: Sequence[str]) -> list[str]:
    names = [one_line(table) for table in tables] or [""] * len(files)
    if len(names) != len(files):
        raise Invalid(f"The number of table names is {len(names)}, not one for each file.", "file")
    if any(names) and not all(names):
        unnamed = _plain_name(files[names.index("")].name or "")
        raise Invalid(f"Name the table of every file, or of none: {unnamed} has no table.", "file")
    if max(map(len, names)) > MAX_TABLE_LENGTH:
        raise Invalid(f"A table's name can have at most {MAX_TABLE_LENGTH} characters.", "file")
    return names


def _refuse_past_limits(files: Sequence["File[Any]"]) -> None:
    if not files:
        raise Invalid("A run needs at least one file.", "file")
    if len(files) > settings.SCRAPEQC_MAX_RUN_FILES:
        raise Invalid(f"A run can have at most {settings.SCRAPEQC_MAX_RUN_FILES:,} files.", "file")


def _plain_name(name: str) -> str:
    """The name without directories, cut from the left so that its suffix survives."""
    name = re.split(r"[/\\]", storable(name))[-1]
    name = re.sub(r"[\x00-\x1f\x7f]", " ", name).strip()
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(".") else "upload"
