"""Keeping a live run's emits. Each is one row, so it commits together with its Idempotency-Key."""

import hashlib
import zlib
from dataclasses import dataclass

from django.db import IntegrityError
from django.db.models import Sum
from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.limits import limits_of
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line
from apps.runs.live import no_such_fork, require_live, revive
from apps.runs.models import MAX_TABLE_LENGTH, Emit, Fork, Run
from apps.runs.room import OverStorageLimit, TooLarge, claim_storage, require_upload_size

MAX_TABLES = 100
SIZE_STEPS = 10_000


@dataclass(frozen=True)
class Batch:
    lines: bytes  # JSON Lines, each record spelled as it was sent
    rows: int
    table: str = ""
    fork: int = 0


def store_emit(*, actor: Actor, run: Run, batch: Batch, key: str = "") -> bool:
    """False if the emit with this key was stored before, whatever has become of the run since."""
    actor.require(Permission.MANAGE_RUNS, run.organization)
    table = one_line(batch.table)
    if len(table) > MAX_TABLE_LENGTH:
        raise Invalid(f"A table's name can have at most {MAX_TABLE_LENGTH} characters.", "table")
    # Done before the transaction, which on SQLite keeps every other writer waiting.
    emit = Emit(
        organization=run.organization,
        run=run,
        fork=batch.fork,
        table=table,
        key_sha256=hashlib.sha256(key.encode()).hexdigest() if key else None,
        sha256=hashlib.sha256(batch.lines).hexdigest(),
        content=zlib.compress(batch.lines, 1),
    )
    try:
        with actor.changing(run.organization, Permission.MANAGE_RUNS):
            if limits_of(run.organization).storage_bytes:  # without one, forks need not take turns
                claim_storage(run.organization, len(batch.lines))
            was_silent = _count(run, batch, table)
            emit.save()
    except (IntegrityError, WrongState, TooLarge, OverStorageLimit):
        if key and _is_repeat(emit):
            return False
        raise
    if was_silent:
        with actor.changing(run.organization, Permission.MANAGE_RUNS):
            revive(run)
    return True


def _require_room(run: Run, fork: Fork, batch: Batch) -> None:
    # Adding up all forks costs a query, so it is done each time that this one has grown a step.
    step = limits_of(run.organization).upload_bytes // SIZE_STEPS + 1
    if fork.size // step == (fork.size + len(batch.lines)) // step:
        return
    held = run.forks.aggregate(size=Sum("size", default=0))["size"]
    require_upload_size(run.organization, held + len(batch.lines))


def _count(run: Run, batch: Batch, table: str) -> bool:
    """Only the fork is locked, so that forks do not wait for each other. True if it was silent."""
    fork = run.forks.select_for_update().filter(number=batch.fork).first()
    if fork is None or fork.state not in Fork.OPEN:
        run.refresh_from_db(fields=["status", "files_removed_at"])
        require_live(run)
        raise WrongState(f"Fork {batch.fork} has finished.") if fork else no_such_fork(run)
    _require_room(run, fork, batch)
    tables = fork.tables if table in fork.tables else [*fork.tables, table]
    if len(tables) > MAX_TABLES:
        raise Invalid(f"A fork can emit to at most {MAX_TABLES} tables.", "table")
    Fork.objects.filter(pk=fork.pk).update(
        state=Fork.State.RUNNING,
        heard_at=timezone.now(),
        emits=fork.emits + 1,
        rows=fork.rows + batch.rows,
        size=fork.size + len(batch.lines),
        tables=tables,
    )
    return fork.state == Fork.State.SILENT


def _is_repeat(emit: Emit) -> bool:
    same_key = Emit.objects.filter(run=emit.run, key_sha256=emit.key_sha256)
    first = same_key.values_list("fork", "table", "sha256").first()
    if first and first != (emit.fork, emit.table, emit.sha256):
        raise Invalid("This Idempotency-Key was already used for a different request.")
    return first is not None
