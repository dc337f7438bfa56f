"""A robot over time: the chart of a metric, the heat map and the history of its fields."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.validation import storable
from apps.portal.field_history import HeatMap, changes
from apps.portal.metric_chart import chart
from apps.portal.pages import MemberRequest, member_page, search_term
from apps.qc.summaries import fields_by_run, readings_by_run, readings_of
from apps.robots.access import access_robot
from apps.robots.models import Robot
from apps.runs.models import JUDGED, Mode, Run, Status

RUNS_DRAWN = 40
FIELDS_AT_A_GLANCE = 10
FIELDS_PER_PAGE = 50
CHANGES_AT_A_GLANCE = 4
METRICS_OFFERED = 400
SHORTCUTS = 6
GLOBAL_METRICS = ("rows", "row_size", "duration", "emits")


def overview(request: MemberRequest, robot: Robot) -> dict[str, Any]:
    window, runs, earlier = _window(request, robot)
    judged = [run for run in runs if run.status in JUDGED]
    if not judged:
        return {"window": window}
    latest = readings_of(judged[-1])
    names = sorted(latest, key=lambda name: (latest[name].evidence, name))
    failed = [n for n in names if latest[n].failed and judged[-1].status == Status.QC_FAIL]
    metric = storable(request.GET.get("metric", "")) or next(iter(failed), "rows")
    drawn = chart(runs, readings_by_run(runs, metric))
    if drawn:
        measured = [n for n in GLOBAL_METRICS if n in latest and latest[n].value is not None]
        shortcuts = list(dict.fromkeys(failed[:3] + measured))
    else:
        shortcuts = [name for name in names if metric.strip().lower() in name.lower()] or ["rows"]
    fields = fields_by_run(earlier + runs)
    heat = HeatMap(runs, fields)
    return {
        "window": window,
        "metric": metric,
        "chart": drawn,
        "shortcuts": shortcuts[:SHORTCUTS],
        "metric_names": names[:METRICS_OFFERED],
        "heat": heat,
        "heat_rows": heat.rows(heat.names[:FIELDS_AT_A_GLANCE]),
        "field_changes": changes(earlier + runs, fields)[:CHANGES_AT_A_GLANCE],
    }


@member_page()
def fields(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    window, runs, earlier = _window(request, robot)
    summaries, term = fields_by_run(earlier + runs), search_term(request)
    heat = HeatMap(runs, summaries)
    matching = [name for name in heat.names if term in name.lower()]
    page = Paginator(matching, FIELDS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "robot": robot,
        "window": window,
        "page": page,
        "heat": heat,
        "heat_rows": heat.rows(list(page)),
        "field_changes": changes(earlier + runs, summaries, term),
    }
    return render(request, "portal/robot_fields.html", context)


def _window(request: MemberRequest, robot: Robot) -> tuple[Page[int], list[Run], list[Run]]:
    """The runs to draw, oldest first, and the one before them, which the first is compared with."""
    over = robot.runs.exclude(mode=Mode.TRIAL).exclude(status__in=(Status.RUNNING, Status.CHECKING))
    window = Paginator(range(over.count()), RUNS_DRAWN).get_page(request.GET.get("back"))
    start = (window.number - 1) * RUNS_DRAWN
    runs = list(over[start : start + RUNS_DRAWN + 1])
    return window, runs[:RUNS_DRAWN][::-1], runs[RUNS_DRAWN:]
