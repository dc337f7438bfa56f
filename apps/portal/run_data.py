"""A run's fields, and the browser of its records."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.errors import WrongState
from apps.pipeline.on_request import Busy
from apps.pipeline.run_records import read_rows, visible_rows
from apps.portal.field_figures import figures
from apps.portal.pages import MemberRequest, member_page, search_term
from apps.portal.record_grid import grid
from apps.runs.access import access_run
from apps.runs.models import Run

FIELDS_PER_PAGE = 40
RECORDS_PER_PAGE = 50


@member_page()
def fields(request: MemberRequest, run_id: int) -> HttpResponse:
    run, term = access_run(request.organization, run_id), search_term(request)
    if not (profile := run.profile):
        return render_tab(request, "fields", run, {})
    names = [name for name in profile.fields if term in name.lower()]
    page = Paginator(names, FIELDS_PER_PAGE).get_page(request.GET.get("page"))
    shown = [figures(profile, name) for name in page]
    context = {
        "page": page,
        "fields": shown,
        "from_sample": any(each.from_sample for each in shown),
        "sampled": sum(table.sample.records for table in profile.tables),
    }
    return render_tab(request, "fields", run, context)


@member_page()
def records(request: MemberRequest, run_id: int) -> HttpResponse:
    run, term = access_run(request.organization, run_id), search_term(request)
    visible = visible_rows(request.actor, run)
    table = request.GET["show"] if request.GET.get("show") in visible else next(iter(visible), "")
    pages = Paginator(range(visible.get(table, 0)), RECORDS_PER_PAGE)
    page = pages.get_page(request.GET.get("page"))
    context: dict[str, Any] = {
        "page": page,
        "tables": list(visible),
        "table": table,
        "visible": sum(visible.values()),
    }
    try:
        found = read_rows(run, table, list(page)) if page else []
    except (WrongState, Busy) as refusal:
        return render_tab(request, "records", run, {"error": refusal.message})
    shown = grid({k: v for k, v in each.values.items() if term in k.lower()} for each in found)
    rows = [[f"{each.row + 1:,}", *cells] for each, cells in zip(found, shown.rows, strict=True)]
    if shown.fields:
        context["grid"] = shown._replace(fields=["#", *shown.fields], rows=rows)
    return render_tab(request, "records", run, context)


def render_tab(request: MemberRequest, tab: str, run: Run, context: dict[str, Any]) -> HttpResponse:
    return render(request, f"portal/run_{tab}.html", {**context, "run": run, "robot": run.robot})
