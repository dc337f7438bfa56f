"""Typing over thresholds, and ignoring metrics or fields."""

import difflib
import sys
from collections.abc import Collection, Mapping
from typing import Any

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.roles import Permission
from apps.accounts.validation import storable
from apps.qc.models import Thresholds
from apps.qc.services import require_thresholds
from apps.qc.thresholds import learned_bounds
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot
from apps.robots.services import record_edit

PARTS = ("min", "max", "ignore")

MetricChanges = Mapping[str, Mapping[str, Any] | None]


def edit_thresholds(
    *,
    actor: Actor,
    robot: Robot,
    metrics: MetricChanges | None = None,
    fields: Mapping[str, bool | None] | None = None,
) -> None:
    """Merge changes into the robot's edits: all of them or, if one is invalid, none.

    `metrics` is {metric: {"min", "max", "ignore"}}. A part that is left out stays; None resets a
    part, or the whole metric. `fields` is {field: whether to ignore all its metrics}.
    """
    with actor.changing(robot.organization, Permission.MANAGE_THRESHOLDS):
        current = lock_robot(robot)
        stored = require_thresholds(current)
        if changes := merge_edits(stored, actor, metrics, fields):
            stored.save(update_fields=["edits", "ignored_fields"])
            record_edit(actor, "thresholds.edited", current, **changes)


def merge_edits(
    stored: Thresholds,
    actor: Actor,
    metrics: MetricChanges | None,
    fields: Mapping[str, bool | None] | None,
) -> dict[str, Any]:
    """Change `stored` without saving it, and give what changed."""
    bounds = learned_bounds(stored)
    changes: dict[str, Any] = {}

    known_metrics = {*bounds, *stored.edits}
    for metric, change in (metrics or {}).items():
        _require_known("metric", metric, known_metrics)
        before = stored.edits.pop(metric, {})
        after = _merge(metric, before, change, actor)
        if after:
            stored.edits[metric] = after
        if after != before:
            changes.setdefault("metrics", {})[metric] = {"before": before, "after": after}

    known_fields = {b.field for b in bounds.values() if b.field} | set(stored.ignored_fields)
    for field, ignore in (fields or {}).items():
        _require_known("field", field, known_fields)
        if bool(ignore) != (field in stored.ignored_fields):
            changes.setdefault("fields", {})[field] = {"ignore": bool(ignore)}
            if ignore:
                stored.ignored_fields[field] = actor.label
            else:
                del stored.ignored_fields[field]

    return changes


def _merge(
    metric: str, before: dict[str, Any], change: Mapping[str, Any] | None, actor: Actor
) -> dict[str, Any]:
    if change is None:
        return {}
    if not isinstance(change, Mapping) or not change.keys() <= set(PARTS):
        raise Invalid(f"{metric}: a threshold has only min, max and ignore.", "metrics")
    after = dict(before)
    for part, value in change.items():
        _validate(metric, part, value)
        if value is None or value is False:
            after.pop(part, None)
        elif value != before.get(part, {}).get("value"):  # resending a bound does not take it over
            after[part] = {"value": value, "by": actor.label}
    if "min" in after and "max" in after:
        low, high = after["min"]["value"], after["max"]["value"]
        if low > high:
            raise Invalid(f"{metric}: the min ({low}) is above the max ({high}).", "metrics")
    return after


def _validate(metric: str, part: str, value: object) -> None:
    if value is None:
        return
    if part == "ignore":
        if not isinstance(value, bool):
            raise Invalid(f"{metric}: ignore must be true or false.", "metrics")
    elif (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not abs(value) <= sys.float_info.max  # also false for NaN
    ):
        raise Invalid(f"{metric}: the {part} must be a finite number.", "metrics")


def _require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        shown = storable(name[:200])
        hint = "".join(f" Did you mean {m}?" for m in difflib.get_close_matches(shown, known, 1))
        raise Invalid(f"This robot has no {kind} called {shown}.{hint}", f"{kind}s")
