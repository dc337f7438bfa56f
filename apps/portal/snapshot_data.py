"""A snapshot's records: failing ones, samples, changes, downloads and the receipt."""

from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import Permission
from apps.approvals import receipts
from apps.approvals.access import (
    access_snapshot,
    access_test,
    latest_delivery,
    may_see_all_records,
    tests_of,
)
from apps.approvals.evidence import MOST_RECORDS, Gathered, evidence_of
from apps.approvals.models import Snapshot
from apps.pipeline.downloads import ORIGINAL, download_delivery, download_failing_records
from apps.pipeline.failing_records import failing_records
from apps.portal.pages import MemberRequest, member_page, refusal_as_message
from apps.portal.polling import answer_poll
from apps.portal.record_grid import grid
from apps.portal.snapshots import FORMATS
from apps.robots.access import access_robot

RECORDS_PER_PAGE = 50


@member_page()
def failing(request: MemberRequest, snapshot_id: int, test_id: int) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    test = access_test(snapshot, test_id)
    most = None if may_see_all_records(request.actor, snapshot) else MOST_RECORDS
    rows = test.outcome.failing_rows()[:most] if test.outcome else ()
    page = Paginator(range(len(rows)), RECORDS_PER_PAGE).get_page(request.GET.get("page"))
    with refusal_as_message(request):
        found = failing_records(
            actor=request.actor,
            snapshot=snapshot,
            test=test,
            offset=(page.number - 1) * RECORDS_PER_PAGE,
            limit=RECORDS_PER_PAGE,
        )
        named = [test.field] if test.field else test.definition.get("fields", [])
        context = {
            "test": test,
            "page": page,
            "found": found,
            "grid": grid((shown.values for shown in found.records), first=named),
            "formats": FORMATS,
        }
        return _render(request, "failing", snapshot, context)
    return redirect(snapshot)


@member_page()
def download_failing(request: MemberRequest, snapshot_id: int, test_id: int) -> HttpResponseBase:
    snapshot = access_snapshot(request.organization, snapshot_id)
    with refusal_as_message(request):
        return download_failing_records(
            actor=request.actor,
            snapshot=snapshot,
            test=access_test(snapshot, test_id),
            format=request.GET.get("format", "csv"),
        )
    return redirect(snapshot)


@member_page()
def samples(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    def tables(evidence: Gathered) -> list[Any]:
        listed = evidence.samples.items()
        return [(name, grid(shown.values for shown in records)) for name, records in listed]

    return _evidence_page(request, snapshot_id, "samples", tables)


@member_page()
def changes(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    def tables(evidence: Gathered) -> list[Any]:
        return [
            (each, grid(each.added_records), grid(each.removed_records))
            for each in (evidence.changes.tables if evidence.changes else ())
        ]

    return _evidence_page(request, snapshot_id, "changes", tables)


@member_page(Permission.DOWNLOAD_DELIVERIES)
def download(request: MemberRequest, snapshot_id: int) -> HttpResponseBase:
    return _download(request, access_snapshot(request.organization, snapshot_id))


@member_page(Permission.DOWNLOAD_DELIVERIES)
def download_latest(request: MemberRequest, slug: str) -> HttpResponseBase:
    if delivery := latest_delivery(access_robot(request.organization, slug)):
        return _download(request, delivery)
    raise Http404("This robot has no delivery.")


@member_page()
def receipt(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    with refusal_as_message(request):
        content = receipts.receipt(snapshot)
        if request.GET.get("format") == "json":
            headers = {"Content-Disposition": f'attachment; filename="receipt-{snapshot.pk}.json"'}
            return JsonResponse(content, json_dumps_params={"indent": 2}, headers=headers)
        context = {"receipt": content, "tests": tests_of(snapshot)}
        return _render(request, "receipt", snapshot, context)
    return redirect(snapshot)


def _download(request: MemberRequest, snapshot: Snapshot) -> HttpResponseBase:
    with refusal_as_message(request):
        wanted = request.GET.get("format", ORIGINAL)
        return download_delivery(actor=request.actor, snapshot=snapshot, format=wanted)
    return redirect(snapshot)


def _evidence_page(
    request: MemberRequest, snapshot_id: int, page: str, lay_out: Callable[[Gathered], list[Any]]
) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    evidence = evidence_of(snapshot)
    waiting = "records" if evidence.pending else ""
    if request.htmx:
        return answer_poll(request, waiting)
    tables = lay_out(evidence)
    context = {"tables": tables, "waiting": waiting, "error": "" if tables else evidence.error}
    return _render(request, page, snapshot, context)


def _render(
    request: MemberRequest, page: str, snapshot: Snapshot, context: dict[str, Any]
) -> HttpResponse:
    context = {**context, "snapshot": snapshot, "section": "snapshots"}
    return render(request, f"portal/snapshot_{page}.html", context)
