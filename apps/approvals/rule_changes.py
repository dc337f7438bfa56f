"""The differences between two rules files, in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import scrapeqc
from apps.approvals.models import RuleVersion

Document = dict[str, Any]


def rule_from(definition: Document) -> scrapeqc.Rule:
    return scrapeqc.load_rules([definition]).rules[0]


def same_but_threshold(one: Document, other: Document) -> bool:
    return {**one, "threshold": None} == {**other, "threshold": None}


def describe_changes(before: Document, after: Document, *, additions: bool = True) -> list[str]:
    new = [rule for rule in after["rules"] if rule not in before["rules"]]
    sentences = []
    for old in (rule for rule in before["rules"] if rule not in after["rules"]):
        successor = next((rule for rule in new if _subject(rule) == _subject(old)), None)
        if successor is None:
            sentences.append(f"Removed {_quote(old)}.")
            continue
        new.remove(successor)
        if _in_force(old) != _in_force(successor):
            sentences.append(f"Changed {_quote(old)} to {_quote(successor)}.")
    if additions:
        sentences += [f"Added {_quote(rule)}." for rule in new]
    was, now = (", ".join(document.get("identity", [])) for document in (before, after))
    if was != now and (was or additions):
        sentences.append(f"Changed the identity from {was or 'none'} to {now or 'none'}.")
    return sentences


def unagreed_changes(versions: Iterable[RuleVersion]) -> list[str]:
    """What developers changed or removed, from the first of these versions to the last."""
    agreed: Document | None = None
    last: Document = {}
    for version in versions:
        if agreed is None:
            agreed = version.document
        elif version.by_customer:
            pairs = zip(last["rules"], version.document["rules"], strict=True)
            for new in (new for old, new in pairs if old != new):
                rules = [new if same_but_threshold(rule, new) else rule for rule in agreed["rules"]]
                agreed = {**agreed, "rules": rules}
        last = version.document
    return describe_changes(agreed, last, additions=False) if agreed else []


def _subject(definition: Document) -> list[object]:
    return [definition.get(name) for name in ("rule", "field", "fields", "table")]


def _in_force(definition: Document) -> Document:
    return {**definition, "threshold": rule_from(definition).least_or_most}


def _quote(definition: Document) -> str:
    rule = rule_from(definition)
    return f"“{rule.description.rstrip('.')}” (threshold {amount(rule.least_or_most, rule.unit)})"


def amount(threshold: float | None, unit: str) -> str:
    """Every digit is kept, so that 99.998% never shows as 100%."""
    digits = f"{threshold or 0:,.10f}".rstrip("0").rstrip(".")
    if "%" in unit:
        return f"{unit.removesuffix('%')}{digits}%"
    return f"{digits} record{'' if threshold == 1 else 's'}"
