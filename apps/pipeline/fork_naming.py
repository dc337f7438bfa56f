"""Says which of a run's forks is at fault."""

import re
from collections.abc import Sequence
from statistics import median

from msgspec.structs import replace

import scrapeqc
from apps.runs.models import Fork, Run

MOST_NAMED = 10
# A fork has emitted far too little below this share of what the other forks usually did.
FAR_TOO_LITTLE = 0.5
_NAMED = re.compile(r"\bfork (\d+)(?:\.jsonl| emitted)")


def name_forks(numbers: Sequence[int]) -> str:
    return f"fork{'s' if len(numbers) > 1 else ''} {_listed(numbers)}"


def forks_at_fault(run: Run) -> str:
    """For the line "Fork" of an alert."""
    forks = list(run.forks.all())
    if len(forks) < 2:
        return "0 (the only one)"
    numbers = [fork.number for fork in forks if fork.state in Fork.AT_FAULT]
    if not numbers and run.findings:
        numbers = [int(number) for number in _NAMED.findall(run.findings[0].message)]
    if 0 < len(numbers) < len(forks):
        return f"{_listed(numbers)} (of {len(forks)} forks)"
    return f"all {len(forks)}"


def name_short_forks(verdict: scrapeqc.Verdict, rows_by_fork: Sequence[int]) -> None:
    """Adds them to each finding of too few records. Uneven forks alone are no fault."""
    if len(rows_by_fork) < 2:
        return
    usual = median(sorted(rows_by_fork)[len(rows_by_fork) // 2 :])
    short = [at for at, rows in enumerate(rows_by_fork) if rows < usual * FAR_TOO_LITTLE]
    if not short:
        return
    rows = sum(rows_by_fork[at] for at in short)
    emitted = f"only {rows:,} record{'' if rows == 1 else 's'}" if rows else "nothing"
    remark = f"{name_forks(short)} emitted {emitted}, the others about {usual:,.0f} each"
    too_few = {
        check.metric
        for check in verdict.checks
        if check.metric.rpartition("/")[2] in ("rows", "emits")
        and check.failed
        and (check.value or 0) < (check.min or 0)
    }
    for at, finding in enumerate(verdict.findings):
        if too_few.intersection(finding.metrics):
            verdict.findings[at] = replace(finding, message=f"{finding.message}; {remark}")


def _listed(numbers: Sequence[int]) -> str:
    more = len(numbers[MOST_NAMED:])
    return ", ".join(map(str, numbers[:MOST_NAMED])) + (f" and {more} more" if more else "")
