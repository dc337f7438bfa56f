"""A robot with its runs, and the form for its settings."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import Permission
from apps.portal.dashboard import telling
from apps.portal.looks import look
from apps.portal.monitoring import ENOUGH_RUNS
from apps.portal.pages import FORM, MemberRequest, member_page, posted, refusal_in_form
from apps.portal.polling import answer_poll
from apps.portal.robot_form import RobotForm
from apps.portal.strips import LENGTH, strip
from apps.portal.trends import overview
from apps.qc.baseline import good_runs
from apps.qc.snoozes import active_snoozes
from apps.qc.thresholds import latest_training, suspects_of, thresholds_of
from apps.robots.access import access_robot
from apps.robots.services import create_robot, update_robot
from apps.runs.models import Status

RUNS_PER_PAGE = 25


@member_page()
def show(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    training = latest_training(robot)
    is_training = bool(training and training.pending)
    checking = robot.runs.filter(status=Status.CHECKING).count()
    waiting = f"{checking}-{is_training}" if checking or is_training else ""
    if request.htmx:
        return answer_poll(request, waiting)

    page = Paginator(robot.runs.all(), RUNS_PER_PAGE).get_page(request.GET.get("page"))
    thresholds = thresholds_of(robot)
    ok_runs = good_runs(robot).count()
    may_train = request.may["manage_thresholds"] and request.organization.data_qc_enabled
    context = {
        **overview(request, robot),
        "robot": robot,
        "clients": robot.clients.select_related("user"),
        "page": page,
        "strip": strip([(look(run), run.finished_at) for run in page[:LENGTH]], "#runs"),
        "latest": telling(robot.runs.all()).first(),
        "thresholds": thresholds,
        "suspects": suspects_of(thresholds),
        "snoozes": active_snoozes(robot),
        "training": is_training,
        "training_error": training.error if training else "",
        "ok_runs": ok_runs,
        "enough_runs": ENOUGH_RUNS,
        "prompt_to_train": may_train and not thresholds and ok_runs >= ENOUGH_RUNS,
        "waiting": waiting,
    }
    return render(request, "portal/robot.html", context)


@member_page(Permission.MANAGE_ROBOTS, FORM)
def new(request: MemberRequest) -> HttpResponse:
    form = RobotForm(posted(request), request.member)
    if form.is_valid():
        with refusal_in_form(form):
            robot = create_robot(
                actor=request.actor, organization=request.organization, **form.cleaned_data
            )
            return redirect(robot)
    return render(request, "portal/robot_form.html", {"form": form})


@member_page(Permission.MANAGE_ROBOTS, FORM)
def edit(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    form = RobotForm(posted(request), request.member, robot)
    if form.is_valid():
        with refusal_in_form(form):
            update_robot(actor=request.actor, robot=robot, **form.changed_settings())
            messages.success(request, f"Saved {robot.name}.")
            return redirect(robot)
    return render(request, "portal/robot_form.html", {"form": form, "robot": robot})
