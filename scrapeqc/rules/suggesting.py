"""Suggests a few rules that a robot's good runs pass with room to spare."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

import scrapeqc
from scrapeqc.profiling.identity import rank_of_name
from scrapeqc.profiling.model import FieldProfile, Profile
from scrapeqc.wording import counted, percent

if TYPE_CHECKING:
    from scrapeqc import Rule

_Draft = tuple[dict[str, Any], str]

_MOST_FILLED, _MOST_TYPED = 5, 3
_FEWEST_RECORDS = 10
_RUNS_FOR_SIZE = 3
_NAMED_AS_IDENTITY = 1


class Suggestion(msgspec.Struct, frozen=True):
    rule: "Rule"
    reason: str


def suggest_rules(profiles: Sequence[Profile]) -> list[Suggestion]:
    """`profiles` are those of good runs, oldest first."""
    suggestions = []
    for table in profiles[-1].tables if profiles else ():
        rows = [own.rows if (own := run.table(table.name)) else 0 for run in profiles]
        if not min(rows):
            continue
        prefix = f"{table.name}/" if table.name else ""
        fields = {
            name.removeprefix(prefix): [run.fields[name] for run in profiles]
            for name, field in profiles[-1].fields.items()
            if field.table == table.name
            and "[]" not in name
            and field.type != "object"
            and all(name in run.fields and run.fields[name].filled for run in profiles)
        }
        drafts = list(_for_size(rows))
        if sum(rows) >= _FEWEST_RECORDS:
            identity = [name.removeprefix(prefix) for name in table.identity]
            drafts += [*_for_identity(fields, identity), *_for_fill(fields, rows), *_typed(fields)]
        for options, reason in drafts:
            options |= {"table": table.name} if table.name else {}
            suggestions.append(Suggestion(scrapeqc.load_rules([options]).rules[0], reason))
    return suggestions


def _for_size(rows: list[int]) -> Iterator[_Draft]:
    half = max(1, min(rows) // 2)
    least = half - half % 10 ** max(0, len(str(half)) - 2)
    reason = f"The smallest good run has {counted(min(rows), 'record')}."
    yield {"rule": "min_records", "threshold": least}, reason
    # Between any two runs, since not every run is delivered.
    change = max(rows) / min(rows) - 1
    if len(rows) >= _RUNS_FOR_SIZE and change <= 0.25:
        most = max(20, 5 * math.ceil(40 * change))
        reason = f"The good runs differ in size by up to {percent(change)}."
        yield {"rule": "size_change", "threshold": most}, reason


def _for_identity(fields: dict[str, list[FieldProfile]], identity: list[str]) -> Iterator[_Draft]:
    named = [name for name in fields if rank_of_name(name) <= _NAMED_AS_IDENTITY]
    for name in sorted(named, key=lambda name: (identity != [name], rank_of_name(name))):
        share = min(field.distinct / field.filled for field in fields[name])
        if share >= 0.97:
            reason = f"In each good run, {_at_least(share)} of its values are distinct."
            yield {"rule": "uniqueness", "field": name, "threshold": _below(share, 1)}, reason
            return


def _for_fill(fields: dict[str, list[FieldProfile]], rows: list[int]) -> Iterator[_Draft]:
    shares = {
        name: min(field.filled / count for field, count in zip(runs, rows, strict=True))
        for name, runs in fields.items()
        if runs[-1].distinct > 1
    }
    # Scrapers write the fields that matter most first.
    for name in [name for name, share in shares.items() if share >= 0.8][:_MOST_FILLED]:
        if shares[name] == 1 and rank_of_name(name) == 0:
            yield {"rule": "required", "field": name}, "Every record of the good runs has it."
        else:
            noise = 300 * math.sqrt(shares[name] * (1 - shares[name]) / min(rows))
            threshold = _below(shares[name], max(2, noise))
            reason = f"In each good run, {_at_least(shares[name])} of records have it."
            if threshold > 0:
                yield {"rule": "fill_rate", "field": name, "threshold": threshold}, reason


def _typed(fields: dict[str, list[FieldProfile]]) -> Iterator[_Draft]:
    numeric = [
        name
        for name, runs in fields.items()
        if rank_of_name(name) > _NAMED_AS_IDENTITY
        and all(set(field.types) == {"number"} for field in runs)
    ]
    for name in numeric[:_MOST_TYPED]:
        options = {"rule": "type", "field": name, "type": "number", "threshold": 99}
        yield options, "Every value in the good runs is a number."


def _below(share: float, points: float) -> int:
    """A threshold that allows half as much again as the worst run lacked, and some points."""
    return math.floor(100 - 150 * (1 - share) - points)


def _at_least(share: float) -> str:
    return "all" if share == 1 else f"at least {math.floor(100 * share)}%"
