"""An organization's robots, worst first."""

from collections import Counter
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.core.paginator import Page, Paginator
from django.db.models import Case, OuterRef, Prefetch, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import memberships_of
from apps.accounts.models import User
from apps.portal import looks
from apps.portal.pages import MemberRequest, member_page, search_term
from apps.robots.access import robots_of
from apps.runs.models import Mode, Run, Status

ROBOTS_PER_PAGE = 50
STRIP_LENGTH = 14

BROKEN, NOT_CHECKED, OK = range(3)
FILTERS = {
    "broken": (BROKEN, looks.Look("Need attention", "bad", "alert")),
    "unchecked": (NOT_CHECKED, looks.NOT_CHECKED),
    "ok": (OK, looks.BY_STATUS[Status.OK]),
}


def telling(runs: QuerySet[Run]) -> QuerySet[Run]:
    """The runs that tell how a robot is doing. One that is being checked hides no failure."""
    return runs.exclude(mode=Mode.TRIAL).exclude(status__in=[Status.RUNNING, Status.CHECKING])


@login_required
def home(request: HttpRequest) -> HttpResponse:
    member = memberships_of(cast(User, request.user)).first()
    if member is None:
        return render(request, "portal/no_organization.html")
    return redirect(member.organization)


@member_page()
def dashboard(request: MemberRequest) -> HttpResponse:
    latest = telling(Run.objects.filter(robot=OuterRef("pk"))).annotate(
        standing=Case(
            When(status=Status.OK, checked=True, then=OK),
            When(status=Status.OK, then=NOT_CHECKED),
            default=BROKEN,
        )
    )[:1]
    robots = robots_of(request.organization).annotate(
        latest_id=Subquery(latest.values("pk")),
        standing=Coalesce(Subquery(latest.values("standing")), NOT_CHECKED),
    )
    counts = Counter(robots.values_list("standing", flat=True))

    show = request.GET.get("show", "")
    if show in FILTERS:
        robots = robots.filter(standing=FILTERS[show][0])
    if term := search_term(request):
        robots = robots.filter(Q(name__icontains=term) | Q(slug__icontains=term))
    recent = Run.objects.exclude(mode=Mode.TRIAL)[:STRIP_LENGTH]
    listed = robots.order_by("standing", "name", "pk").prefetch_related(
        Prefetch("runs", recent, to_attr="recent_runs")
    )
    page: Page[Any] = Paginator(listed, ROBOTS_PER_PAGE).get_page(request.GET.get("page"))
    runs = Run.objects.in_bulk([robot.latest_id for robot in page if robot.latest_id])

    everything = looks.Look("All robots", "plain", "robot")
    context = {
        "page": page,
        "rows": [
            (robot, runs.get(robot.latest_id) or next(iter(robot.recent_runs), None))
            for robot in page
        ],
        "total": counts.total(),
        "show": show,
        "tiles": [
            {"key": "", "look": everything, "count": counts.total()},
            *(
                {"key": key, "look": look, "count": counts[standing]}
                for key, (standing, look) in FILTERS.items()
            ),
        ],
    }
    return render(request, "portal/dashboard.html", context)
