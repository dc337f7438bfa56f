"""What charts need of each run, kept apart from its profile and verdict, which can be megabytes.

Part 0 holds the fields. The metrics are dealt over the other parts by name, so that a chart reads
one part of each run. A part is a byte for its version, then compressed MessagePack.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import msgspec

import scrapeqc
from apps.qc.models import SummaryPart
from apps.runs.models import JUDGED, Run
from scrapeqc.stored import refuse_newer

VERSION = 1
FIELDS_PART = 0
METRIC_PARTS = 8


class Fields(msgspec.Struct, array_like=True):
    names: list[str]
    fill_rates: list[float]
    types: list[str]  # "" for a field that is never filled


class Reading(msgspec.Struct, array_like=True):
    """A metric in one run, with the bounds that it was judged by."""

    value: float | None
    min: float | None = None
    max: float | None = None
    failed: bool = False
    unit: str = ""
    evidence: bool = False


def fields_of(profile: scrapeqc.Profile) -> Fields:
    rows = {table.name: table.rows for table in profile.tables}
    fields = profile.fields.values()
    return Fields(
        list(profile.fields),
        [field.filled / (rows[field.table] or 1) for field in fields],
        [field.type or "" for field in fields],
    )


def store_summary(run: Run, profile: scrapeqc.Profile, verdict: scrapeqc.Verdict) -> None:
    readings = {metric: Reading(value) for metric, value in profile.metrics.items()}
    for c in verdict.checks:
        readings[c.metric] = Reading(c.value, c.min, c.max, c.failed, c.unit, c.evidence)
    parts: dict[int, Any] = {FIELDS_PART: fields_of(profile)}
    for metric, reading in readings.items():
        parts.setdefault(_part_of(metric), {})[metric] = reading
    SummaryPart.objects.filter(run=run).delete()
    SummaryPart.objects.bulk_create(
        SummaryPart(
            organization=run.organization,
            run=run,
            number=number,
            content=bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(part), 1),
        )
        for number, part in parts.items()
    )


def fields_by_run(runs: Sequence[Run]) -> dict[int, Fields]:
    parts = _read(runs, number=FIELDS_PART)
    return {run_id: msgspec.msgpack.decode(part, type=Fields) for run_id, part in parts}


def readings_by_run(runs: Sequence[Run], metric: str) -> dict[int, Reading]:
    readings = {}
    for run_id, part in _read(runs, number=_part_of(metric)):
        if found := msgspec.msgpack.decode(part, type=dict[str, msgspec.Raw]).get(metric):
            readings[run_id] = msgspec.msgpack.decode(found, type=Reading)
    return readings


def readings_of(run: Run) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for _, part in _read([run], number__gt=FIELDS_PART):
        readings |= msgspec.msgpack.decode(part, type=dict[str, Reading])
    return readings


def _part_of(metric: str) -> int:
    return 1 + zlib.crc32(metric.encode()) % METRIC_PARTS


def _read(runs: Sequence[Run], **which: int) -> list[tuple[int, bytes]]:
    parts = SummaryPart.objects.filter(run__in=[r.pk for r in runs if r.status in JUDGED], **which)
    return [(run, _unpack(bytes(content))) for run, content in parts.values_list("run", "content")]


def _unpack(content: bytes) -> bytes:
    refuse_newer("summary", content[0], VERSION)
    return zlib.decompress(content[1:])
