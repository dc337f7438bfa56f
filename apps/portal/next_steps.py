"""For each listed robot: what is the matter, in one sentence, and what to do about it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.urls import reverse

from apps.accounts.actors import Actor
from apps.accounts.roles import Permission
from apps.approvals.models import Snapshot, State
from apps.portal import looks
from apps.portal.dashboard import Concern, Standing
from apps.portal.monitoring import ENOUGH_RUNS, usual_interval
from apps.portal.strips import recent_runs, strip
from apps.portal.templatetags.portal import days_left, every
from apps.robots.spans import format_span
from apps.runs.models import Run, Status

LOOKS = {
    Concern.BROKEN: looks.Look("Broken", "bad", "cross"),
    Concern.LATE: looks.Look("Late", "warn", "clock"),
    Concern.WAITING: looks.Look("Waiting for you", "busy", "person"),
    Concern.UNMONITORED: looks.Look("Not monitored", "plain", "dash"),
    Concern.CLEAR: looks.Look("All clear", "good", "check"),
}


class Step(NamedTuple):
    cause: str
    action: str = ""
    url: str = ""


class Row(NamedTuple):
    robot: Standing
    url: str
    ran_at: datetime | None
    badges: list[looks.Look]
    step: Step
    strip: str
    manageable: bool


def rows_for(listed: Sequence[Standing], about: Concern | None = None) -> list[Row]:
    """Each row speaks of the concern `about`, or else of its robot's worst."""
    runs = Run.objects.in_bulk([robot.latest_id for robot in listed if robot.latest_id])
    snapshots = Snapshot.objects.order_by().in_bulk(
        [each.snapshot_id for each in listed if each.snapshot_id]
    )
    history = recent_runs([robot.pk for robot in listed])
    rows = []
    for robot in listed:
        run, past = runs.get(robot.latest_id), history[robot.pk]
        url = robot_url(robot)
        manageable = Actor.for_member(robot.member).may(Permission.MANAGE_ROBOTS)
        concern = about or robot.concerns[0]
        if concern == Concern.BROKEN and run:
            step = Step(looks.cause(run), "See what broke", page_url(robot, "run", run.pk))
        elif concern == Concern.LATE and robot.interval:
            cause = f"A run is expected {every(robot.interval)}, and none has come"
            step = Step(cause, "See its runs", url)
        elif concern == Concern.WAITING and (snapshot := snapshots.get(robot.snapshot_id)):
            step = _waiting(snapshot, page_url(robot, "snapshot", snapshot.pk))
        elif concern == Concern.UNMONITORED:
            step = _unmonitored(robot, past)
            step = step if manageable else Step(step.cause)
        else:
            judged = run and (run.checked or run.marked_status)
            step = Step(looks.cause(run) if run and judged else "Its next run will get a verdict")
        others = [each for each in robot.concerns if each not in (Concern.BROKEN, Concern.CLEAR)]
        badges = [looks.look(run or next(iter(past), None)), *(LOOKS[each] for each in others)]
        marks = strip([(looks.look(each), each.finished_at) for each in past], url)
        ran_at = past[0].finished_at if past else None
        rows.append(Row(robot, url, ran_at, badges, step, marks, manageable))
    return rows


def page_url(robot: Standing, page: str, which: int | str) -> str:
    return reverse(f"portal:{page}", args=[robot.member.organization.slug, which])


def robot_url(robot: Standing, page: str = "robot") -> str:
    return page_url(robot, page, robot.slug)


def _waiting(snapshot: Snapshot, url: str) -> Step:
    if snapshot.state == State.REJECTED:
        return Step(f"The customer rejected a snapshot: {snapshot.reason}", "Fix or re-send", url)
    if snapshot.state == State.WITH_CUSTOMER:
        clock = f", with {days_left(snapshot.auto_deliver_at)}" if snapshot.auto_deliver_at else ""
        return Step(f"A snapshot needs your decision{clock}", "Decide", url)
    count = snapshot.failed_count
    why = f"failed {count} test{'' if count == 1 else 's'}" if count else "is held for a developer"
    return Step(f"A snapshot {why}, so it is not delivered", "Fix or override", url)


def _unmonitored(robot: Standing, past: list[Any]) -> Step:
    if not robot.member.organization.data_qc_enabled:
        return Step("Data QC is switched off for this organization")
    if not robot.trained:
        if robot.training:
            return Step("It is being trained")
        if not past:
            return Step("It has sent no run", "Upload its first run", robot_url(robot, "upload"))
        if sum(run.status == Status.OK for run in past) < ENOUGH_RUNS:
            cause = f"Untrained, and it learns best from {ENOUGH_RUNS} or more OK runs"
            return Step(cause, "Add past runs", robot_url(robot, "backfill"))
        return Step("Untrained, so a broken run would pass", "Train it", robot_url(robot))
    cause = "No expected interval, so nobody hears if it stops"
    if usual := usual_interval([run.finished_at for run in past]):
        cause += f"; its runs suggest {format_span(usual)}"
    return Step(cause, "Set its interval", robot_url(robot, "robot_edit"))
