"""A snapshot with its tests, and the developer's override."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.alerts.notifications import mark_read
from apps.approvals import services
from apps.approvals.access import access_snapshot, may_download, tests_of, timeline
from apps.approvals.models import Result, Snapshot
from apps.approvals.workflow import available_actions
from apps.portal.pages import ACTION, MemberRequest, member_page, seen

FORMATS = {"jsonl": "JSONL", "csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


@member_page()
def show(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    mark_read(user=request.member.user, url=snapshot.get_absolute_url())
    return _page(request, snapshot)


@member_page(Permission.MANAGE_SNAPSHOTS, ACTION)
def override(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    failed = [test.pk for test in tests_of(snapshot) if test.blocking]
    try:
        services.override(
            actor=request.actor,
            snapshot=snapshot,
            explanations={pk: request.POST.get(f"explanation-{pk}", "") for pk in failed},
            note=request.POST.get("note", ""),
            revision=seen(request, "revision"),
        )
    except (Invalid, WrongState) as error:
        messages.error(request, error.message)
        # No redirect, which would lose what was typed.
        return _page(request, access_snapshot(request.organization, snapshot_id))
    messages.success(request, "Sent to the customer.")
    return redirect(snapshot)


def _page(request: MemberRequest, snapshot: Snapshot) -> HttpResponse:
    tests = sorted(tests_of(snapshot), key=lambda test: not test.blocking)
    groups = {
        "all": ("All results", tests),
        "passed": ("Passed", [test for test in tests if test.result == Result.PASSED]),
        "failed": ("Failed", [test for test in tests if test.blocking]),
    }
    shown = request.GET["show"] if request.GET.get("show") in groups else "all"
    context = {
        "snapshot": snapshot,
        "section": "snapshots",
        "tests": tests,
        "show": shown,
        "filters": [(name, label, len(group)) for name, (label, group) in groups.items()],
        "listed": [
            (test, request.POST.get(f"explanation-{test.pk}", test.explanation))
            for test in groups[shown][1]
        ],
        "actions": available_actions(request.actor, snapshot, tests),
        "may_download": may_download(request.actor, snapshot),
        "formats": FORMATS,
        "timeline": timeline(snapshot),
    }
    return render(request, "portal/snapshot.html", context)
