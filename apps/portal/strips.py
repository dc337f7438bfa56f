"""The recent runs or deliveries of many robots at once, drawn as strips."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from apps.portal.looks import Look
from apps.portal.templatetags.portal import icon
from apps.robots.models import Robot
from apps.runs.models import Mode, Run

LENGTH = 14


def recent(model: Any, which: Q, robot_ids: Iterable[int], *columns: str) -> dict[int, list[Any]]:
    """Each robot's newest rows, newest first. Unlike a window function, it reads no older ones."""
    # The robots are read in scope. Naming their organization again would make SQLite scan it.
    rows = model._base_manager.filter(which).order_by("robot_id", "-finished_at", "-pk")
    last = rows.filter(robot=OuterRef("pk")).values("finished_at")[LENGTH - 1 : LENGTH]
    robots = Robot.objects.filter(pk__in=robot_ids).annotate(since=Subquery(last))
    wanted = [
        Q(robot=pk, finished_at__gte=since) if since else Q(robot=pk)
        for pk, since in robots.values_list("pk", "since")
    ]
    by_robot: dict[int, list[Any]] = defaultdict(list)
    if wanted:
        newest = rows.filter(Q(*wanted, _connector=Q.OR))
        for row in newest.values_list("pk", "robot", "finished_at", *columns, named=True):
            if len(by_robot[row.robot]) < LENGTH:
                by_robot[row.robot].append(row)
    return by_robot


def recent_runs(robot_ids: Iterable[int]) -> dict[int, list[Any]]:
    return recent(Run, ~Q(mode=Mode.TRIAL), robot_ids, "status", "checked")


def strip(marks: Sequence[tuple[Look, datetime]], url: str) -> str:
    """From marks that come newest first. One link, so that it is one stop for a keyboard."""
    if not marks:
        return ""
    zone = timezone.get_current_timezone()
    cells = "".join(
        _cell(look).replace("WHEN", f"{when.astimezone(zone):%d %b %Y, %H:%M %Z}")
        for look, when in reversed(marks)
    )
    counts = Counter(look.label for look, _ in marks)
    summary = ", ".join(f"{count} {label}" for label, count in counts.items())
    return format_html(
        '<a class="marks" href="{}" aria-label="The last {}: {}">{}</a>',
        url,
        len(marks),
        summary,
        mark_safe(cells),
    )


@cache
def _cell(look: Look) -> str:
    return format_html(
        '<span class="{}" title="{}, WHEN">{}</span>', look.tone, look.label, icon(look.icon)
    )
