"""How far an organization has come on the way to its first verdict."""

from typing import Any

from django.db.models import Count, Q

from apps.portal.dashboard import Standing
from apps.portal.monitoring import ENOUGH_RUNS
from apps.runs.models import Mode, Run, Status

CREATE, SEND, TRAIN, JUDGE = range(1, 5)


def guide(robots: list[Standing]) -> dict[str, Any] | None:
    """The step of the robot that is furthest along, until any run has met thresholds."""
    if not robots:
        return {"step": CREATE, "enough": ENOUGH_RUNS}
    if Run.objects.filter(checked=True).exists():
        return None
    tallies = (
        Run.objects.exclude(mode=Mode.TRIAL)
        .values("robot")
        .annotate(ok=Count("pk", Q(status=Status.OK)), busy=Count("pk", Q(status=Status.CHECKING)))
    )
    counts = {row["robot"]: (row["ok"], row["busy"]) for row in tallies}
    robot = max(robots, key=lambda each: (each.trained, each.training, counts.get(each.pk, (0, 0))))
    ok, busy = counts.get(robot.pk, (0, 0))
    step = JUDGE if robot.trained else TRAIN if robot.training or ok >= ENOUGH_RUNS else SEND
    return {"step": step, "robot": robot, "ok": ok, "busy": busy, "enough": ENOUGH_RUNS}
