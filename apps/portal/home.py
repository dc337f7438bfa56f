"""Where each person lands, and the robot owner's page: one organization's robots, or all."""

from collections import Counter
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_scopes import scope

from apps.accounts.access import memberships_of
from apps.accounts.actors import Actor
from apps.accounts.models import Member, User
from apps.accounts.roles import Permission
from apps.portal import monitoring
from apps.portal.dashboard import Concern, Standing, matching, standings
from apps.portal.first_visit import guide
from apps.portal.next_steps import LOOKS, rows_for
from apps.portal.pages import ACTION, FORM, SHOW, MemberRequest, member_page, search_term
from apps.robots.spans import parse_span

ROBOTS_PER_PAGE = 25


@never_cache
@login_required
@require_http_methods(SHOW)
def home(request: HttpRequest) -> HttpResponse:
    members = list(memberships_of(cast(User, request.user)))
    if not members:
        return render(request, "portal/no_organization.html")
    develops = any(Actor.for_member(each).may(Permission.MANAGE_ROBOTS) for each in members)
    if len(members) > 1:
        return redirect("portal:all_robots" if develops else "portal:all_datasets")
    page = "portal:dashboard" if develops else "portal:datasets"
    return redirect(page, members[0].organization.slug)


@member_page()
def dashboard(request: MemberRequest) -> HttpResponse:
    found = standings([request.member])
    guided = request.may["manage_robots"] and request.organization.data_qc_enabled
    return _page(request, found, {"guide": guide(found) if guided else None})


@member_page(Permission.MANAGE_ROBOTS, ACTION)
def monitor(request: MemberRequest) -> HttpResponse:
    _monitor(request, standings([request.member]))
    return redirect(f"{request.organization.get_absolute_url()}?{request.GET.urlencode()}")


@never_cache
@login_required
@require_http_methods(FORM)
def all_robots(request: HttpRequest) -> HttpResponse:
    members: list[Member] = list(memberships_of(cast(User, request.user)))
    if not members:
        return redirect("portal:home")
    found = standings(members)
    if request.method == "POST":
        _monitor(request, found)
        return redirect(request.get_full_path())
    with scope(organization=[member.organization for member in members]):
        return _page(request, found, {"members": members, "section": "all_robots"})


def _searched(request: HttpRequest, found: list[Standing]) -> list[Standing]:
    mine = [robot for robot in found if robot.mine] if request.GET.get("mine") else found
    return matching(mine, search_term(request))


def _page(request: HttpRequest, found: list[Standing], context: dict[str, Any]) -> HttpResponse:
    searched = _searched(request, found)
    counts = Counter(concern for robot in searched for concern in robot.concerns)
    show = next((each for each in Concern if each == request.GET.get("show")), None)
    listed = [robot for robot in searched if not show or show in robot.concerns]
    page = Paginator(listed, ROBOTS_PER_PAGE).get_page(request.GET.get("page"))
    rows = rows_for(list(page), show)
    urgent = (Concern.BROKEN, Concern.LATE, Concern.WAITING)
    context |= {
        "page": page,
        "rows": rows,
        "total": len(found),
        "urgent": sum(robot.concerns[0] in urgent for robot in found),
        "unmonitored": sum(Concern.UNMONITORED in robot.concerns for robot in found),
        "overlap": sum(len(robot.concerns) > 1 for robot in searched),
        "show": show,
        "title": LOOKS[show].label if show else "Worst first",
        "bulk": show == Concern.UNMONITORED and any(row.manageable for row in rows),
        "enough": monitoring.ENOUGH_RUNS,
        "tiles": [{"key": key, "look": look, "count": counts[key]} for key, look in LOOKS.items()],
    }
    return render(request, "portal/dashboard.html", context)


def _monitor(request: HttpRequest, found: list[Standing]) -> None:
    chosen = [each for each in _searched(request, found) if Concern.UNMONITORED in each.concerns]
    if "all" not in request.POST:
        ticked = set(request.POST.getlist("robot"))
        chosen = [robot for robot in chosen if str(robot.pk) in ticked]
    typed = request.POST.get("interval", "").strip()[:100]
    interval = parse_span(typed)
    if typed and interval is None:
        messages.error(request, "Nothing changed. Type an interval such as 6 hours or 1 day.")
    elif not chosen:
        messages.error(request, "Nothing changed. Tick the robots to train and schedule.")
    elif outcomes := monitoring.start_monitoring(chosen, interval):
        for outcome, count in outcomes.items():
            done = outcome in (monitoring.TRAINING, monitoring.SCHEDULED)
            level = messages.SUCCESS if done else messages.WARNING
            messages.add_message(request, level, f"{outcome}: {count:,} robot{pluralize(count)}.")
    else:
        messages.info(request, "These robots are being trained already. Reload in a moment.")
