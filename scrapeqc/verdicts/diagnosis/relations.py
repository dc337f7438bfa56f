"""Findings that span fields: renamed, swapped, copied, or changed alike."""

import itertools
import math
from collections.abc import Iterator

from scrapeqc.profiling.model import FieldProfile
from scrapeqc.verdicts.diagnosis.case import Case, absorb
from scrapeqc.verdicts.pairs import holders
from scrapeqc.verdicts.results import Finding
from scrapeqc.wording import listed

_MOST_COMPARED = 40
_SAME_VALUES = 0.6


def relate(case: Case, findings: dict[str, Finding]) -> None:
    """Rewrite and merge the findings, which are by field."""
    _nest(findings)
    for name, finding in list(findings.items())[:_MOST_COMPARED]:
        if finding.kind == "field_gone" and (new := _successor(case, name)):
            finding.kind, finding.message = "renamed", f"{name} is gone, and looks renamed to {new}"
    rewritten = [n for n, f in findings.items() if f.kind not in ("field_gone", "renamed", "stuck")]
    for name in rewritten[:_MOST_COMPARED]:
        if name in findings and (other := next(_swapped_with(case, name), None)):
            findings[name].kind = "swapped"
            findings[name].message = f"{name} and {other} look swapped"
            absorb(findings[name], findings.pop(other).metrics if other in findings else ())
        elif name in findings and (other := _copy_of(case, name)):
            findings[name].kind = "copied"
            findings[name].message = f"{name} now holds the same value as {other}"
    _blame_identity(case, findings)
    _merge_alike(findings)


def new_fields(case: Case, table: str | None) -> list[str]:
    own = {n: f.filled for n, f in case.profile.fields.items() if f.table == table and f.filled}
    return sorted((name for name in own if name not in case.memory.fields), key=lambda n: -own[n])


def _nest(findings: dict[str, Finding]) -> None:
    """An object that is missing explains the fields in it; otherwise they explain the object."""
    for name in sorted(findings, key=len):
        inner = [other for other in findings if other.startswith((f"{name}.", f"{name}[]."))]
        if name not in findings or not inner:
            continue
        if findings[name].kind in ("field_gone", "emptied", "other_type"):
            for other in inner:
                absorb(findings[name], findings.pop(other).metrics)
        else:
            absorb(findings[inner[0]], findings.pop(name).metrics)


def _held_before(case: Case, now: str, before: str) -> float:
    """The share of one field's values that another field held in the last good run."""
    table_name = case.profile.fields[now].table
    table, last = case.profile.table(table_name), case.memory.table(table_name)
    if not (table and last and now in table.sample.lines and before in last.sample.lines):
        return 0
    keys = table.sample.keys[table.sample.lines[now]]
    old = last.sample.keys[last.sample.lines[before]]
    return float((holders(old, keys[keys != 0]) > 0).mean()) if keys.any() else 0


def _unlikeness(now: FieldProfile, before: FieldProfile) -> float:
    if now.type != before.type or not (
        now.sampled and before.sampled and now.quantiles and before.quantiles
    ):
        return math.inf
    traits = now.traits.keys() | before.traits.keys()
    shares = (
        abs(now.traits.get(t, 0) / now.sampled - before.traits.get(t, 0) / before.sampled)
        for t in traits
    )
    sizes = (
        abs(a - b) / (abs(a) + abs(b) or 1)
        for a, b in zip(now.quantiles, before.quantiles, strict=True)
    )
    return max(shares, default=0) + max(sizes)


def _took_over(case: Case, name: str, other: str, own: float) -> bool:
    """Whether a field now looks as another did, and unlike what it was itself.

    `own` is the share of its values that it held itself.
    """
    if _held_before(case, name, other) > max(_SAME_VALUES, own + 0.2):
        return True
    now, known = case.profile.fields[name], case.memory.fields
    to_other, to_self = (_unlikeness(now, known[n].last) for n in (other, name))
    return own < _SAME_VALUES and to_other < min(0.3, 0.3 * to_self)


def _siblings(case: Case, name: str) -> list[str]:
    table, fields = case.profile.fields[name].table, case.profile.fields
    return [n for n in fields if n != name and n in case.memory.fields and fields[n].table == table]


def _swapped_with(case: Case, name: str) -> Iterator[str]:
    own = _held_before(case, name, name)
    for other in _siblings(case, name):
        if _took_over(case, name, other, own) and _took_over(
            case, other, name, _held_before(case, other, other)
        ):
            yield other


def _copy_of(case: Case, name: str) -> str | None:
    table_name = case.profile.fields[name].table
    table, last = case.profile.table(table_name), case.memory.table(table_name)
    if not (table and last and name in table.sample.lines and name in last.sample.lines):
        return None
    now, before = (
        dict(
            zip(
                s.fields,
                ((s.keys == s.keys[s.lines[name]]) & (s.keys != 0)).sum(axis=1) / max(1, s.records),
                strict=True,
            )
        )
        for s in (table.sample, last.sample)
    )
    alike = (n for n in now if n != name and now[n] >= 0.95 * now[name] > 0.5 > before.get(n, 1))
    return next(alike, None)


def _successor(case: Case, name: str) -> str | None:
    last = case.memory.fields[name].last
    for new in new_fields(case, last.table):
        if (
            _held_before(case, new, name) > _SAME_VALUES
            or _unlikeness(case.profile.fields[new], last) < 0.2
        ):
            return new
    return None


def _blame_identity(case: Case, findings: dict[str, Finding]) -> None:
    """Where every field seems to have slipped, it is the identity that has."""
    for pair in case.pairs.values():
        slipped = [
            n
            for n in pair.fields
            if n in findings and findings[n].kind in ("out_of_step", "borrowed")
        ]
        if len(slipped) >= max(2, 0.3 * (len(pair.fields) - 1)):
            name, finding = listed(pair.identity), findings.pop(slipped[0])
            how = (
                "off by one record"
                if finding.kind == "out_of_step"
                else "attached to the wrong records"
            )
            finding.message = f"{name} is {how}: the other fields no longer go with it"
            finding.field = pair.identity[0]
            for other in pair.fields:
                absorb(finding, findings.pop(other).metrics if other in findings else ())
            findings[finding.field] = finding


def _merge_alike(findings: dict[str, Finding]) -> None:
    """`a is empty in 30%` and `b is empty in 30%` become one finding."""

    def rest(name: str) -> str:
        message = findings[name].message
        mergeable = findings[name].kind in ("emptied", "field_gone") and message.startswith(
            f"{name} is "
        )
        return (
            message.removeprefix(f"{name} is ").split("(")[0].split(";")[0] if mergeable else name
        )

    for _, group in itertools.groupby(sorted(findings, key=rest), key=rest):
        first, *others = group
        if others:
            plural = (
                findings[first].message.removeprefix(f"{first} is ").replace("it is", "they are")
            )
            findings[first].message = f"{listed([first, *others], 4)} are {plural}"
            for other in others:
                absorb(findings[first], findings.pop(other).metrics)
