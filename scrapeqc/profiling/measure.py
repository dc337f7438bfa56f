"""Scans a run into its profile."""

import math
from datetime import UTC, datetime
from functools import partial

from scrapeqc.errors import InputError
from scrapeqc.profiling.model import Damage, Profile
from scrapeqc.profiling.tally import TableTally
from scrapeqc.reading.fields import quoted_key, table_prefix
from scrapeqc.reading.scan import scan
from scrapeqc.reading.sources import RunData, Source, open_run
from scrapeqc.wording import counted


def profile(
    source: Source,
    *,
    finished_at: datetime | None = None,
    duration: float | None = None,
    emits: int | None = None,
    records_at: str | None = None,
) -> Profile:
    """Measure a run. A `finished_at` with no time zone is taken as UTC."""
    for name, value in {"duration": duration, "emits": emits}.items():
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{name} must be zero or more, not {value}")
    if finished_at is not None:
        # A new datetime, because a subclass such as pandas' Timestamp cannot be stored.
        aware = finished_at if finished_at.tzinfo else finished_at.replace(tzinfo=UTC)
        finished_at = datetime.fromtimestamp(aware.timestamp(), UTC)
    with open_run(source, records_at) as run:
        result = Profile(rows=0, row_size=None, fields={}, finished_at=finished_at)
        result.duration = None if duration is None else float(duration)
        result.emits = None if emits is None else int(emits)
        value_bytes = 0
        for table in run.tables:
            tally = scan(table, partial(TableTally, table, run.scratch))
            name = None if table.name is None else quoted_key(table.name)  # type: ignore[assignment]
            result.rows += tally.rows
            value_bytes += tally.value_bytes
            if name is not None:
                result.table_rows[name] = tally.rows
            for field in table.fields:
                full_name = table_prefix(table.name) + field.name
                result.fields[full_name] = tally.fields[field].profile(name)
        result.row_size = value_bytes / result.rows if result.rows else None
        _add_reports(result, run)
    return result


def _add_reports(result: Profile, run: RunData) -> None:
    several = len(run.parts) > 1
    for part in run.parts:
        result.notes += [f"{part.name}: {note}" if several else note for note in part.report.notes]
        for why, lines in part.report.damage.items():
            message = f"{counted(lines.count, 'damaged record')} in {part.name}: {why} ({lines})"
            result.damage.append(Damage(lines.count, message))
