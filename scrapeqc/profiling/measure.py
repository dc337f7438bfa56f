"""Scans a run into its profile."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from scrapeqc.errors import InputError
from scrapeqc.profiling.evidence import add_evidence, traits_of
from scrapeqc.profiling.model import Damage, Profile, TableProfile
from scrapeqc.profiling.sampling import Sampler
from scrapeqc.profiling.tally import TableTally
from scrapeqc.reading.batches import Consumer, Interest
from scrapeqc.reading.fields import as_names, quoted_key, table_prefix
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import RunData, Source, Table, open_run
from scrapeqc.wording import counted

_MOST_FILES_NAMED = 200

GuestT = TypeVar("GuestT", bound=Consumer | None)


def profile(
    source: Source,
    *,
    finished_at: datetime | None = None,
    duration: float | None = None,
    emits: int | None = None,
    records_at: str | None = None,
    identity: Sequence[str] | None = None,
) -> Profile:
    """Measure a run. A `finished_at` with no time zone is taken as UTC.

    `identity` names the fields that identify a record. Without it they are found in the data.
    """
    result = new_profile(finished_at, duration, emits)
    with (
        open_run(source, records_at) as run,
        measuring(result, run, identity or (), lambda _: None, lambda _: Interest()),
    ):
        return result


def new_profile(finished_at: datetime | None, duration: float | None, emits: int | None) -> Profile:
    for name, value in {"duration": duration, "emits": emits}.items():
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{name} must be zero or more, not {value}")
    if finished_at is not None:
        # A new datetime, because a subclass such as pandas' Timestamp cannot be stored.
        aware = finished_at if finished_at.tzinfo else finished_at.replace(tzinfo=UTC)
        finished_at = datetime.fromtimestamp(aware.timestamp(), UTC)
    result = Profile(rows=0, row_size=None, tables=[], fields={}, finished_at=finished_at)
    result.duration = None if duration is None else float(duration)
    result.emits = None if emits is None else int(emits)
    return result


@contextmanager
def measuring(
    result: Profile,
    run: RunData,
    identity: Sequence[str],
    new_guest: Callable[[Table], GuestT],
    interest: Callable[[Table], Interest],
) -> Iterator[dict[str | None, GuestT]]:
    """Scans, and gives the guests: one more consumer of each table's scan.

    The profile is filled in meanwhile, and is whole once the block has ended.
    """
    names = as_names(identity)
    guests: dict[str | None, GuestT] = {}
    value_bytes, adding = 0, None

    def new_tally(table: Table) -> TableTally:
        guest = guests[table.name] = new_guest(table)
        return TableTally(table, run.scratch, Sampler(table, names, len(run.tables)), guest)

    with ThreadPoolExecutor(1) as pool:
        for table in run.tables:
            if adding:
                adding.result()
            tally = scan(table, partial(new_tally, table), interest(table))
            value_bytes += tally.value_bytes
            adding = pool.submit(_add_table, result, table, tally)
            del tally  # its keys must not stay through a baseline's scan
        yield guests
        if adding:
            adding.result()
    result.row_size = value_bytes / result.rows if result.rows else None
    _add_reports(result, run)


def _add_table(result: Profile, table: Table, tally: TableTally) -> None:
    name = None if table.name is None else quoted_key(table.name)
    # Sorting keys needs no GIL, so it goes on beside the work on the sample.
    with ThreadPoolExecutor(2) as pool:
        counted_fields = pool.map(lambda field: tally.fields[field].profile(name), table.fields)
        sample, values = tally.sampler.finish()
        traits = {field: traits_of(own) for field, own in values.items()}
        profiles = dict(zip(table.fields, counted_fields, strict=True))
    is_unique = any(own.distinct == tally.rows for f, own in profiles.items() if not f.list_path)
    repeated = 0 if is_unique else tally.repeated()
    files = [(part.name, rows) for part, rows in tally.rows_by_part.items()][:_MOST_FILES_NAMED]
    result.rows += tally.rows
    result.tables.append(
        TableProfile(name, tally.rows, repeated, sample, files, tally.sampler.identity)
    )
    for field, own in profiles.items():
        result.fields[table_prefix(table.name) + field.name] = own
        if field in values:
            add_evidence(own, values[field], traits[field])


def _add_reports(result: Profile, run: RunData) -> None:
    several = len(run.parts) > 1
    for part in run.parts:
        result.notes += [f"{part.name}: {note}" if several else note for note in part.report.notes]
        for why, lines in part.report.damage.items():
            message = f"{counted(lines.count, 'damaged record')} in {part.name}: {why} ({lines})"
            result.damage.append(Damage(lines.count, message))
