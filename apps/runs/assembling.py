"""Turns a live run's emits into ordinary files: one for each table and fork."""

import re
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import transaction

from apps.robots import jobs
from apps.runs.files import discard, storing
from apps.runs.models import LIVE, Emit, Run, RunFile

RENEW_SECONDS = 5


class LeaseLost(Exception):
    """The run has changed, or another worker has it."""


def assemble(run: Run) -> None:
    """Call it while holding the run's job. A run that may yet go on keeps its emits as well."""
    if not run.live or run.assembled:
        return
    lease = jobs.Lease(run)
    keep_lease = _keeper(lease)
    places = [(table, fork.number) for fork in run.forks.all() for table in fork.tables]
    rows: list[RunFile] = []
    with ExitStack() as stored:
        for table, fork in sorted(places) or [("", 0)]:
            with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as draft:
                _write(run, table, fork, draft, keep_lease)
                # An empty emit that names no table must not add a table beside the named ones.
                if draft.tell() or table or not any(name for name, _ in places):
                    draft.flush()
                    file = File(draft, re.sub(r"[/\\]", "_", f"{table} fork {fork}.jsonl"))
                    rows += stored.enter_context(storing(run.organization, [file], [table]))
        with transaction.atomic():
            jobs.lock_robot(run.robot)
            if not lease.renew():
                raise LeaseLost
            _replace_files(run, rows)


def _write(run: Run, table: str, fork: int, draft: IO[bytes], tick: Callable[[], None]) -> None:
    emits = Emit.objects.filter(run=run, fork=fork, table=table).order_by("pk")
    # One at a time: memory stays bounded, and no cursor is open when the lease is renewed.
    for pk in list(emits.values_list("pk", flat=True)):
        content = emits.values_list("content", flat=True).get(pk=pk)
        if not content:
            raise LeaseLost
        draft.write(zlib.decompress(content))
        tick()


def _replace_files(run: Run, rows: list[RunFile]) -> None:
    earlier = list(run.files.values_list("content", flat=True))
    run.files.all().delete()
    for row in rows:
        row.run = run
    RunFile.objects.bulk_create(rows)
    transaction.on_commit(partial(discard, earlier), robust=True)
    if run.status not in LIVE:
        Emit.objects.filter(run=run).update(content=b"")  # the rows stay, to know repeats by
        run.assembled = True
        run.save(update_fields=["assembled"])


def _keeper(lease: jobs.Lease) -> Callable[[], None]:
    renewed = time.monotonic()

    def keep() -> None:
        nonlocal renewed
        if time.monotonic() - renewed > RENEW_SECONDS:
            if not lease.renew():
                raise LeaseLost
            renewed = time.monotonic()

    return keep
