"""Reading a robot's thresholds: the Edit QC table for pages, REST and admin alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from django_scopes import scope

import scrapeqc
from apps.qc.models import Thresholds, Training
from apps.robots.models import Robot
from apps.runs.models import JUDGED, Mode, Run, Status


@dataclass(frozen=True)
class ThresholdRow:
    """`min` and `max` are in force for the expected next run. `*_by` is empty unless typed."""

    metric: str
    field: str | None
    about: str
    source: str  # of the learned bounds
    unit: str
    evidence: bool
    min: float | None
    max: float | None
    learned_min: float | None
    learned_max: float | None
    min_by: str
    max_by: str
    ignore: bool  # on its own account, or its field's
    ignore_by: str
    field_ignored: bool
    latest: float | None
    failed: bool  # in the latest run

    @property
    def edited(self) -> bool:
        return bool(self.min_by or self.max_by or self.ignore_by)


def thresholds_of(robot: Robot) -> Thresholds | None:
    with scope(organization=robot.organization):
        return Thresholds.objects.filter(robot=robot).first()


def latest_training(robot: Robot) -> Training | None:
    """The last press of Train QC params: see its `pending` and `error`."""
    with scope(organization=robot.organization):
        return robot.trainings.filter(automatic=False).first()


def suspects_of(stored: Thresholds | None) -> list[dict[str, Any]]:
    """The OK runs that look broken, but for those that someone has marked since."""
    if stored is None or not stored.suspects:
        return []
    runs = Run.objects.filter(pk__in=[suspect["run"] for suspect in stored.suspects])
    unmarked = set(runs.filter(status=Status.OK, marked_status="").values_list("pk", flat=True))
    return [suspect for suspect in stored.suspects if suspect["run"] in unmarked]


def apply_edits(
    stored: Thresholds, learned: scrapeqc.Thresholds | None = None
) -> scrapeqc.Thresholds:
    """What was learned (by default, what is stored) with people's edits laid over it."""
    edits = {
        metric: scrapeqc.Edit(**{part: typed["value"] for part, typed in parts.items()})
        for metric, parts in stored.edits.items()
    }
    learned = learned or scrapeqc.Thresholds.from_json(bytes(stored.learned))
    return learned.with_edits(edits, list(stored.ignored_fields))


def learned_bounds(stored: Thresholds) -> dict[str, scrapeqc.Bound]:
    return scrapeqc.Thresholds.from_json(bytes(stored.learned)).bounds() if stored.learned else {}


def threshold_table(robot: Robot) -> list[ThresholdRow]:
    """One row for each metric. It is empty until the robot is trained."""
    stored = thresholds_of(robot)
    if stored is None:
        return []
    in_force = learned = learned_bounds(stored)
    if stored.learned and (stored.edits or stored.ignored_fields):
        in_force = apply_edits(stored).bounds()
    latest, failed = _latest_run(robot)
    # An edit stays listed after its metric has left the history, so that it can be reset.
    return [
        _row(metric, stored, learned.get(metric), in_force.get(metric), latest.get(metric), failed)
        for metric in dict.fromkeys([*in_force, *stored.edits])
    ]


def _row(
    metric: str,
    stored: Thresholds,
    learned: scrapeqc.Bound | None,
    bound: scrapeqc.Bound | None,
    latest: float | None,
    failed: set[str],
) -> ThresholdRow:
    parts: dict[str, Any] = stored.edits.get(metric, {})
    typed = {part: edit["value"] for part, edit in parts.items()}
    by = {part: edit["by"] for part, edit in parts.items()}
    field = bound.field if bound else None
    return ThresholdRow(
        metric=metric,
        field=field,
        about=bound.about if bound else "",
        source=learned.source if learned else "",
        unit=bound.unit if bound else "",
        evidence=bound.evidence if bound else False,
        min=typed.get("min", bound.min if bound else None),
        max=typed.get("max", bound.max if bound else None),
        learned_min=learned.min if learned else None,
        learned_max=learned.max if learned else None,
        min_by=by.get("min", ""),
        max_by=by.get("max", ""),
        ignore=typed.get("ignore", bound.ignore if bound else False),
        ignore_by=by.get("ignore", ""),
        field_ignored=field in stored.ignored_fields,
        latest=latest,
        failed=metric in failed,
    )


def _latest_run(robot: Robot) -> tuple[dict[str, float | None], set[str]]:
    """Its values, and the metrics that failed."""
    with scope(organization=robot.organization):
        run = robot.runs.filter(status__in=JUDGED).exclude(mode=Mode.TRIAL).first()
    if run is None or run.verdict is None:
        return {}, set()
    checks = run.verdict.checks
    values = {**run.metrics, **{check.metric: check.value for check in checks}}
    return values, {check.metric for check in checks if check.failed}
