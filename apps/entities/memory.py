"""What people have told a robot, as the engine takes it."""

import hashlib
import json
from typing import Any

from apps.entities.access import default_reviews_of, group_reviews_of
from apps.entities.models import Kind
from apps.robots.models import Robot
from scrapeqc.entities.model import EntityMemory, Group


def group_key(group: Group) -> str:
    """The same in every run that has this group."""
    return _key(sorted(group.labels))


def default_key(field: str, value: str) -> str:
    return _key([field, value])


def memory_of(robot: Robot) -> EntityMemory:
    """Where two reviews are about one pair, the later holds."""
    same: dict[tuple[str, str], bool] = {}
    for review in group_reviews_of(robot).reverse():
        for one, other in review.pairs:
            same[one, other] = review.same
    kinds: dict[str, dict[str, Any]] = {}
    for field, value, kind in default_reviews_of(robot).values_list("field", "value", "kind"):
        kinds.setdefault(field, {})[value] = kind
    return EntityMemory(
        same=[pair for pair in same if same[pair]],
        different=[pair for pair in same if not same[pair]],
        kinds=kinds,
    )


def placeholders_of(robot: Robot) -> dict[str, list[str]]:
    """The confirmed ones, which count as empty in rules."""
    placeholders: dict[str, list[str]] = {}
    for review in default_reviews_of(robot).filter(kind=Kind.PLACEHOLDER).order_by("key"):
        placeholders.setdefault(review.field, []).append(review.value)
    return placeholders


def _key(texts: list[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32]
