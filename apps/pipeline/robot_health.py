"""A robot that misses its expected interval, and one that recovers."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.alerts.events import announce
from apps.alerts.letters import Letter, render_letter
from apps.alerts.services import raise_alert
from apps.pipeline.listening import listening_for
from apps.robots.access import people_to_alert
from apps.robots.models import Robot
from apps.robots.spans import format_interval
from apps.runs.models import Mode, Run, Status

LATE = "late"
BATCH = 200
# Once the portal is back, for the runs that it could not take to be sent again.
GRACE = timedelta(minutes=2)


def alert_on_late_robots() -> None:
    if listening_for() < GRACE:
        return
    with scopes_disabled():
        overdue = Robot.objects.filter(late_at__lte=timezone.now())
        idle = overdue.exclude(
            pk__in=Run.objects.filter(status=Status.RUNNING, mode=Mode.NORMAL).values("robot")
        )
        robots = list(idle.select_related("organization")[:BATCH])
    for robot in robots:
        with scope(organization=robot.organization), transaction.atomic():
            if overdue.filter(pk=robot.pk).update(late_at=None, trouble=LATE):
                _tell_late(robot)


def follow_health(run: Run) -> None:
    """Remember the trouble that the robot's latest run shows, and say once when it is over."""
    later = run.robot.runs.filter(mode=Mode.NORMAL, finished_at__gt=run.finished_at)
    if run.snoozed or later.exclude(status__in=[Status.RUNNING, Status.CHECKING]).exists():
        return
    robot = Robot.objects.filter(pk=run.robot_id)
    if run.status != Status.OK:
        robot.update(trouble=run.status)
    elif (trouble := run.robot.trouble) and robot.update(trouble=""):
        before = "the robot was late" if trouble == LATE else f"its last alert was {trouble}"
        detail = f"Run {run.pk} is OK. Before it, {before}."
        _tell(run.robot, "recovered", f"{run.pk}", f"{run.robot.name} has recovered", detail, run)


def _tell_late(robot: Robot) -> None:
    if not (robot.expected_interval and robot.late_at):
        return
    last = robot.runs.filter(mode=Mode.NORMAL).first()
    since = "It has sent none yet."
    if last:
        since = f"The last was run {last.pk}, on {last.finished_at:%Y-%m-%d at %H:%M} UTC."
    detail = f"A run is expected {format_interval(robot.expected_interval)}. {since}"
    _tell(robot, LATE, robot.late_at.isoformat(), f"{robot.name} is late", detail, last)


def _tell(robot: Robot, news: str, which: str, headline: str, detail: str, run: Run | None) -> None:
    key, url = f"robot:{robot.pk}:{news}:{which}", settings.SCRAPEQC_URL + robot.get_absolute_url()

    def letter(last_today: bool) -> Letter:
        context = {
            "organization": robot.organization,
            "robot": robot,
            "headline": headline,
            "detail": detail,
            "robot_url": url,
            "last_today": last_today,
        }
        return render_letter("robot_alert", subject=headline, context=context)

    raise_alert(
        organization=robot.organization,
        recipients=people_to_alert(robot),
        key=key,
        series=f"robot:{robot.pk}:{news}",
        headline=headline,
        detail=detail,
        url=url,
        write_letter=letter,
    )
    announce(
        organization=robot.organization,
        event=f"robot.{news}",
        key=key,
        title=headline,
        text=detail,
        url=url,
        data={"robot": robot.slug, "run": run.pk if run else None},
    )
