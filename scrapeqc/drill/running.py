"""Runs a fire drill."""

import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from scrapeqc.drill.breaking import aim, describe, write_broken
from scrapeqc.drill.copies import Copy, copy_table
from scrapeqc.drill.faults import FAULTS, Fault, Target
from scrapeqc.errors import InputError
from scrapeqc.profiling.measure import profile
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.sources import Source, open_run
from scrapeqc.stored import Stored
from scrapeqc.verdicts.judging import judge
from scrapeqc.verdicts.results import Finding
from scrapeqc.verdicts.thresholds import Thresholds

if TYPE_CHECKING:
    import pandas

_HUGE_RUN_BYTES = 100 * 2**20
_FAULTS_FOR_A_HUGE_RUN = 12


class Attempt(msgspec.Struct):
    fault: str
    description: str
    field: str | None
    caught: bool
    message: str | None


class Drill(Stored, kw_only=True):
    version: Literal[1] = 1
    attempts: list[Attempt]
    # The findings of the unbroken copy, which count for no attempt.
    already_failing: list[str] = []

    @property
    def caught(self) -> int:
        return sum(attempt.caught for attempt in self.attempts)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each attempt."""
        import pandas

        rows = map(msgspec.structs.astuple, self.attempts)
        return pandas.DataFrame(rows, columns=list(Attempt.__struct_fields__))


def fire_drill(
    source: Source,
    thresholds: Thresholds,
    *,
    records_at: str | None = None,
    identity: Sequence[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    finished_at: datetime | None = None,
    seed: int = 0,
) -> Drill:
    """Break copies of a good run, one fault each, and judge them.

    `progress` is called with the number of attempts done and their total.
    """

    def findings(files: dict[str | None, Path]) -> list[Finding]:
        measured = profile(files, identity=identity, finished_at=finished_at)
        return judge(measured, thresholds).findings

    chance = random.Random(seed)
    with open_run(source, records_at) as run, ThreadPoolExecutor(1) as pool:
        copies = [copy_table(table, _new_file(run.scratch)) for table in run.tables]
        if not any(copy.rows for copy in copies):
            raise InputError("a fire drill needs a run with records")
        plan = list(_plan(copies, chance))
        if sum(copy.path.stat().st_size for copy in copies) > _HUGE_RUN_BYTES:
            del plan[_FAULTS_FOR_A_HUGE_RUN:]
        files = {copy.table: copy.path for copy in copies}
        # The next copy is written while DuckDB reads the last.
        writes = (pool.submit(_broken, *step, chance, run.scratch) for step in plan)
        coming = next(writes, None)
        known = findings(files)
        attempts: list[Attempt] = []
        for fault, target in plan:
            assert coming
            broken, coming = coming.result(), next(writes, None)
            message = _first_new(findings(files | {target.copy.table: broken}), known)
            broken.unlink()
            field = target.columns[0].name if target.columns else None
            description = describe(fault, target, fault.plain)
            attempts.append(Attempt(fault.slug, description, field, message is not None, message))
            if progress:
                progress(len(attempts), len(plan))
    return Drill(attempts=attempts, already_failing=[finding.message for finding in known])


def _new_file(scratch: Path) -> Path:
    return scratch_file(scratch).with_suffix(".jsonl")


def _broken(fault: Fault, target: Target, chance: random.Random, scratch: Path) -> Path:
    path = _new_file(scratch)
    write_broken(fault, target, fault.plain, chance, path)
    return path


def _plan(copies: list[Copy], chance: random.Random) -> Iterator[tuple[Fault, Target]]:
    used: set[str] = set()
    for fault in FAULTS:
        if target := aim(fault, copies, chance, used):
            used.update(column.name for column in target.columns)
            yield fault, target


def _first_new(findings: list[Finding], known: list[Finding]) -> str | None:
    """A finding is new if it is of another kind or field, and no old failure explains it all."""
    kinds = {(finding.kind, finding.field) for finding in known}
    metrics = {metric for finding in known for metric in finding.metrics}
    for finding in findings:
        explained = finding.metrics and metrics.issuperset(finding.metrics)
        if (finding.kind, finding.field) not in kinds and not explained:
            return finding.message
    return None
