"""Turns the description of a scraper into the files of its daily runs."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from random import Random
from typing import Any, Literal

from apps.pipeline.demo.faults import Fault
from apps.pipeline.demo.sites import Record


@dataclass(frozen=True, kw_only=True)
class Scraper:
    slug: str
    name: str
    site: Callable[[int, Random, Random, date], Record]
    size: int
    suffix: str = "jsonl"
    identity: tuple[str, ...] = ("url",)
    growth: float = 0.0  # of the site, each day
    turnover: int = 2  # items replaced each day
    past_runs: int  # backfilled
    trained: bool = True  # on the past runs
    new_runs: int = 0
    faults: Mapping[int, Fault] = field(default_factory=dict)  # by days ago; 0 is the latest run
    overlooked: bool = False  # nobody marked its broken past runs
    reaction: Literal["accept", "snooze", "drill"] | None = None  # the owner's, to the latest run
    rules: Sequence[dict[str, Any]] = ()
    # What became of the latest snapshot. Each but a withdrawal starts with an override.
    outcome: Literal["sent", "approved", "rejected", "withdrawn"] | None = None
    explanation: str = ""  # the developer's
    reason: str = ""  # for the rejection or withdrawal


@dataclass(frozen=True, kw_only=True)
class GeneratedRun:
    file_name: str
    content: bytes
    finished_at: datetime
    duration: float
    is_past: bool


def generate_runs(scraper: Scraper, now: datetime) -> Iterator[GeneratedRun]:
    """Oldest first, one a day up to `now`. Only the dates depend on when this is called."""
    count = scraper.past_runs + scraper.new_runs
    for index in range(count):
        days_ago = count - 1 - index
        today = Random(f"{scraper.slug} run {index}")
        finished_at = now - timedelta(days=days_ago, minutes=today.uniform(20, 50))
        size = round(scraper.size * (1 + scraper.growth) ** index * today.gauss(1, 0.008))
        first = index * scraper.turnover
        records = [
            scraper.site(number, Random(f"{scraper.slug} {number}"), today, finished_at.date())
            for number in range(first, first + size)
        ]
        fault = scraper.faults.get(days_ago)
        scraped = fault(records) if fault else records
        is_text = isinstance(scraped, str)
        content = scraped if isinstance(scraped, str) else _export(scraped, scraper.suffix)
        yield GeneratedRun(
            file_name=f"{scraper.slug}-{finished_at:%Y-%m-%d}.{scraper.suffix}",
            content=content.encode(),
            finished_at=finished_at,
            duration=round(4 + (0 if is_text else len(scraped)) * today.gauss(0.9, 0.04)),
            is_past=index < scraper.past_runs,
        )


def _export(records: list[Record], suffix: str) -> str:
    if suffix == "json":
        return json.dumps(records)
    if suffix == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records)
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()
