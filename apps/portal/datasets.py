"""The customer's home: each robot's data, how fresh and how good it is, and what to decide."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, cast

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_scopes import scope

from apps.accounts.access import memberships_of
from apps.accounts.actors import Actor
from apps.accounts.models import Member, User
from apps.accounts.roles import Permission
from apps.approvals.access import waiting_for_user
from apps.approvals.models import Snapshot, State
from apps.portal.dashboard import Concern, Standing, matching, standings
from apps.portal.looks import Look
from apps.portal.next_steps import page_url, robot_url
from apps.portal.pages import SHOW, MemberRequest, member_page, search_term
from apps.portal.strips import recent, recent_runs, strip
from apps.robots.models import Robot, longest_gap
from apps.runs.models import JUDGED, Mode, Run, Status

PER_PAGE = 12
MOST_DECISIONS = 5

FRESH = Look("Up to date", "good", "check")
OVERDUE = Look("Overdue", "warn", "clock")
UNSCHEDULED = Look("No schedule", "plain", "dash")
NOTHING = Look("No data yet", "plain", "clock")
AWAITING = Look("Awaiting a decision", "busy", "clock")
ORDER = (OVERDUE, AWAITING, FRESH, UNSCHEDULED, NOTHING)
PASSED = Look("Passed", "good", "check")
EXCEPTIONS = Look("Delivered with failed tests", "warn", "alert")
PROBLEM = Look("Had a problem", "bad", "cross")
UNCHECKED = Look("Not checked", "plain", "dash")


class Freshness(NamedTuple):
    look: Look
    collected: datetime | None


@member_page()
def datasets(request: MemberRequest) -> HttpResponse:
    return _page(request, [request.member], "datasets")


@never_cache
@login_required
@require_http_methods(SHOW)
def all_datasets(request: HttpRequest) -> HttpResponse:
    members = list(memberships_of(cast(User, request.user)))
    if not members:
        return redirect("portal:home")
    with scope(organization=[member.organization for member in members]):
        return _page(request, members, "all_datasets")


def _page(request: HttpRequest, members: Sequence[Member], section: str) -> HttpResponse:
    found = standings(members)
    listed = matching(found, search_term(request))
    fresh = _freshness(listed)
    listed = sorted(
        listed, key=lambda r: (ORDER.index(fresh[r.pk].look), not r.delivery, r.name.lower(), r.pk)
    )
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    ids = [robot.pk for robot in page]
    runs = recent_runs(ids)
    deliveries = recent(Snapshot, Q(state=State.DELIVERED), ids, "failed_count", "rows")
    decides = any(Actor.for_member(member).may(Permission.APPROVE) for member in members)
    decisions = waiting_for_user(cast(User, request.user)).filter(state=State.WITH_CUSTOMER)
    if len(members) == 1:
        decisions = decisions.filter(robot__organization=members[0].organization)
    context = {
        "section": section,
        "page": page,
        "total": len(found),
        "searchable": len(found) > PER_PAGE,
        "cards": [
            _card(robot, fresh[robot.pk], deliveries[robot.pk], runs[robot.pk]) for robot in page
        ],
        "decides": decides,
        "decisions": list(decisions[:MOST_DECISIONS]),
        "decision_count": decisions.count(),
    }
    return render(request, "portal/datasets.html", context)


def _card(
    robot: Standing, fresh: Freshness, deliveries: list[Any], runs: list[Any]
) -> dict[str, Any]:
    """By its deliveries or, for a robot that makes none, by its runs."""
    delivers = robot.delivery or bool(deliveries)
    if delivers:
        marks = [(EXCEPTIONS if d.failed_count else PASSED, d.finished_at) for d in deliveries]
    else:
        ended = [run for run in runs if run.status not in (Status.RUNNING, Status.CHECKING)]
        marks = [(_plainly(run), run.finished_at) for run in ended]
    url = robot_url(robot, "robot_deliveries" if delivers else "robot")
    return {
        "robot": robot,
        "url": url,
        "delivers": delivers,
        "freshness": fresh.look,
        "collected": fresh.collected,
        "latest": deliveries[0] if deliveries else None,
        "latest_url": page_url(robot, "snapshot", deliveries[0].pk) if deliveries else "",
        "download_url": robot_url(robot, "latest_download")
        if deliveries and Actor.for_member(robot.member).may(Permission.DOWNLOAD_DELIVERIES)
        else "",
        "broken": Concern.BROKEN in robot.concerns,
        "strip": strip(marks, url),
        "quality": _quality([look for look, _ in marks if look != UNCHECKED], delivers),
    }


def _quality(checked: list[Look], delivers: bool) -> str:
    one, many = ("delivery", "deliveries") if delivers else ("checked run", "checked runs")
    fault = "failed test" if delivers else "problem"
    faulty = sum(look != PASSED for look in checked)
    if not checked:
        return "Not checked yet"
    if len(checked) == 1:
        return f"The last {one} had {'a' if faulty else 'no'} {fault}"
    if not faulty:
        return f"No {fault} in the last {len(checked)} {many}"
    return f"{faulty} of the last {len(checked)} {many} had a {fault}"


def _plainly(run: Any) -> Look:
    if run.status != Status.OK:
        return PROBLEM
    return PASSED if run.checked else UNCHECKED


def _freshness(robots: Sequence[Standing]) -> dict[int, Freshness]:
    """For every robot in one query, because it orders the cards across pages."""
    snapshots = Snapshot._base_manager.filter(robot=OuterRef("pk")).order_by("-finished_at")
    runs = Run._base_manager.filter(robot=OuterRef("pk"), status__in=JUDGED).order_by(
        "-finished_at"
    )
    by_id = {robot.pk: robot for robot in robots}
    rows = Robot.objects.filter(pk__in=by_id).values_list(
        "pk",
        Subquery(snapshots.filter(state=State.DELIVERED).values("finished_at")[:1]),
        Subquery(runs.exclude(mode=Mode.TRIAL).values("finished_at")[:1]),
        Exists(snapshots.filter(state=State.WITH_CUSTOMER)),
    )
    found = dict.fromkeys(by_id, Freshness(NOTHING, None))
    for pk, delivered, ran, awaiting in rows:
        collected = delivered if by_id[pk].delivery else delivered or ran
        found[pk] = Freshness(_look(by_id[pk], collected, awaiting), collected)
    return found


def _look(robot: Standing, collected: datetime | None, awaiting: bool) -> Look:
    if collected is None:
        return AWAITING if awaiting else NOTHING
    if robot.interval is None:
        return UNSCHEDULED
    return FRESH if timezone.now() - collected <= longest_gap(robot.interval) else OVERDUE
