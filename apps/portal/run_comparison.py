"""A run beside another of its robot: metrics, fields and records."""

import math
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.http import HttpResponse

from apps.accounts.errors import WrongState
from apps.pipeline.on_request import Busy
from apps.pipeline.run_records import may_see_whole_run, record_changes
from apps.portal.pages import MemberRequest, member_page, search_term
from apps.portal.record_grid import grid
from apps.portal.run_data import render_tab
from apps.qc.summaries import Fields, fields_by_run, readings_of
from apps.runs.access import access_run
from apps.runs.models import JUDGED, Mode, Run, Status
from scrapeqc.wording import format_number, percent

VIEWS = ("metrics", "fields", "records")
RUNS_OFFERED_EACH_WAY = 50
PER_PAGE = 100


class Difference(NamedTuple):
    name: str
    before: str
    now: str
    change: str
    size: float
    failed: bool = False


@member_page()
def compare(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    others = run.robot.runs.filter(status__in=JUDGED).exclude(pk=run.pk)
    earlier = others.filter(finished_at__lte=run.finished_at)
    later = others.filter(finished_at__gt=run.finished_at).reverse()
    offered = [*list(later[:RUNS_OFFERED_EACH_WAY])[::-1], *earlier[:RUNS_OFFERED_EACH_WAY]]
    if run.status not in JUDGED or not offered:
        return render_tab(request, "compare", run, {})
    if chosen := request.GET.get("number", "").strip() or request.GET.get("with"):
        other = (
            others.filter(pk=chosen).first() if chosen.isdecimal() and len(chosen) < 16 else None
        )
    else:
        other = earlier.filter(status=Status.OK).exclude(mode=Mode.TRIAL).first() or offered[-1]
    view = request.GET["show"] if request.GET.get("show") in VIEWS else VIEWS[0]
    context: dict[str, Any] = {"other": other, "view": view, "views": VIEWS, "offered": offered}
    if other and other not in offered:
        offered.append(other)
    if other and view == "records":
        context |= _records(request, run, other)
    elif other:
        every, term = (_metrics if view == "metrics" else _fields)(run, other), search_term(request)
        rows = [row for row in every if term in row.name.lower()]
        rows.sort(key=lambda row: (not row.failed, -row.size, row.name))
        context["page"] = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    return render_tab(request, "compare", run, context)


def _metrics(run: Run, other: Run) -> list[Difference]:
    new, old = (
        {name: r for name, r in readings_of(each).items() if not r.evidence}
        for each in (run, other)
    )
    rows = []
    for name in new | old:
        now, before = (side[name].value if name in side else None for side in (new, old))
        if now is None and before is None:
            continue
        if now is None or before is None:
            change, size = "went" if now is None else "came", math.inf
        elif now == before:
            change, size = "", 0.0
        else:
            size = abs(now - before) / abs(before) if before else math.inf
            change = ("▲ " if now > before else "▼ ") + (percent(size) if before else "from 0")
        failed = name in new and new[name].failed
        words = format_number(before), format_number(now)
        rows.append(Difference(name, *words, change, size, failed))
    return rows


def _fields(run: Run, other: Run) -> list[Difference]:
    summaries = fields_by_run([run, other])
    new, old = (
        {name: rest for name, *rest in zip(s.names, s.types, s.fill_rates, strict=True)}
        for s in (summaries.get(each.pk, Fields([], [], [])) for each in (run, other))
    )
    return [_field(name, old.get(name), new.get(name)) for name in new | old]


def _field(name: str, before: list[Any] | None, now: list[Any] | None) -> Difference:
    was, is_ = (
        f"{side[0] or 'empty'}, {percent(side[1])} filled" if side else "" for side in (before, now)
    )
    if not before or not now:
        return Difference(name, was, is_, "came" if now else "went", 3)
    if before[0] and now[0] and before[0] != now[0]:
        return Difference(name, was, is_, "changed type", 2)
    moved = now[1] - before[1]
    change = f"{'▲' if moved > 0 else '▼'} {abs(100 * moved):.1f} points"
    return Difference(name, was, is_, change if abs(moved) >= 0.0005 else "", abs(moved))


def _records(request: MemberRequest, run: Run, other: Run) -> dict[str, Any]:
    # Each other run would bring out another 100 records, so the limit here is none at all.
    whole = all(may_see_whole_run(request.actor, each) for each in (run, other))
    try:
        changes = record_changes(run, other, with_records=whole)
    except (WrongState, Busy) as refusal:
        return {"records_error": refusal.message}
    tables = [(t, grid(t.added_records), grid(t.removed_records)) for t in changes.tables]
    return {"tables": tables, "counts_only": not whole}
