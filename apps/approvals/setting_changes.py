"""The robot's settings that rules rest on. Changing one is like changing those rules."""

from typing import Any

from apps.approvals.rule_changes import Document
from apps.runs.models import Run

_FOR_DUPLICATES = {
    "entity_fields": "the fields that records are matched on",
    "entity_column": "the entity column",
    "normalize_by": "the field that counts are normalized by",
    "sigmas": "the sigma multiple",
}
_WORDS = {"identity": "the robot's identity", "records_at": "records_at", **_FOR_DUPLICATES}


def settings_under(rules: Document, run: Run) -> dict[str, Any]:
    kinds = {rule["rule"] for rule in rules["rules"]}
    settings: dict[str, Any] = {"records_at": run.records_at} if kinds else {}
    if kinds & {"stability", "duplicates"} and not rules.get("identity"):
        settings["identity"] = run.robot.identity
    if "duplicates" in kinds:
        settings |= {name: getattr(run.robot, name) for name in _FOR_DUPLICATES}
    return settings


def describe_setting_changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [
        f"Changed {words} from {_written(before[name])} to {_written(after[name])}."
        for name, words in _WORDS.items()
        if name in before and name in after and before[name] != after[name]
    ]


def _written(value: Any) -> str:
    return (", ".join(value) if isinstance(value, list) else str(value)) or "none"
