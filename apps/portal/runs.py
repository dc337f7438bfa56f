"""A run: its findings, metrics and files, and what a developer can do with it."""

from datetime import timedelta

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from apps.accounts.roles import Permission
from apps.approvals.access import snapshot_of
from apps.entities.access import resolution_of
from apps.portal.pages import ACTION, MemberRequest, member_page, refusal_as_message, search_term
from apps.portal.polling import answer_poll
from apps.qc.accepting import accept_run, still_failing
from apps.qc.models import Thresholds
from apps.qc.services import mark_run
from apps.qc.snoozes import active_snoozes
from apps.runs import services
from apps.runs.access import access_run, access_run_file
from apps.runs.downloads import as_download
from apps.runs.models import Status

METRICS_PER_PAGE = 300
USUAL_SNOOZE = timedelta(days=7)


@member_page()
def show(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    resolution = resolution_of(run)
    unjudged = run.status in (Status.RUNNING, Status.CHECKING)
    waiting = run.status if unjudged else "resolving" if resolution and resolution.pending else ""
    if run.status in (Status.DEFUNCT, Status.FAILED) and run.live:
        waiting = "files" if run.pending else run.status if run.is_open else ""
    forks = list(run.forks.all()) if run.live else []
    progress = {
        "run": run,
        "forks": forks,
        "emitted": sum(fork.rows for fork in forks),
        "waiting": waiting,
    }
    if request.htmx:
        if "forks" in request.GET and request.GET.get("waiting") == waiting:
            return render(request, "portal/parts/forks.html", progress)
        return answer_poll(request, waiting)

    checks = run.verdict.checks if run.verdict else []
    term = search_term(request)
    listed = checks if term or request.GET.get("show") == "all" else run.main_checks
    trained = Thresholds.objects.filter(robot=run.robot).exists()
    may_teach = request.may["manage_thresholds"] and request.organization.data_qc_enabled
    matching = [check for check in listed if term in check.metric.lower()]
    context = {
        **progress,
        "robot": run.robot,
        "snapshot": snapshot_of(run),
        "findings": run.findings,
        "needs_records_at": not run.live
        and run.status == Status.FAILED
        and "records_at" in run.first_finding,
        "notes": run.profile.notes if run.profile else [],
        "files": run.files.all(),
        "metric_count": len(checks),
        "showing_all": listed is checks,
        "page": Paginator(matching, METRICS_PER_PAGE).get_page(request.GET.get("page")),
        "trained": trained,
        "may_teach": trained and may_teach,
        "still_failing": still_failing(run),
        "snoozes": active_snoozes(run.robot),
        "today": timezone.now().date(),
        "snooze_until": timezone.now().date() + USUAL_SNOOZE,
        "resolution": resolution,
        "unjudged": unjudged,
    }
    return render(request, "portal/run.html", context)


@member_page(Permission.MANAGE_RUNS, ACTION)
def mark(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        mark_run(actor=request.actor, run=run, status=request.POST.get("status", ""))
    return redirect(run)


@member_page(Permission.MANAGE_THRESHOLDS, ACTION)
def accept(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        accept_run(actor=request.actor, run=run)
    return redirect(run)


@member_page(Permission.MANAGE_RUNS, ACTION)
def check_again(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        services.check_again(actor=request.actor, run=run)
    return redirect(run)


@member_page(Permission.DOWNLOAD_RUN_FILES)
def download(request: MemberRequest, run_id: int, file_id: int) -> HttpResponseBase:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        return as_download(access_run_file(request.actor, run, file_id))
    return redirect(run)
