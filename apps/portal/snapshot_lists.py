"""Lists of snapshots and deliveries, of an organization or of one robot."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.approvals.access import latest_delivery, snapshots_of
from apps.approvals.models import ONCE_DELIVERED, Snapshot, State
from apps.portal.pages import MemberRequest, member_page
from apps.robots.access import access_robot

PER_PAGE = 25


@member_page()
def snapshots(request: MemberRequest, slug: str = "") -> HttpResponse:
    listed = snapshots_of(request.organization)
    if (state := request.GET.get("state")) in State.values:
        listed = listed.filter(state=state)
    return _list(request, "snapshots", listed, slug)


@member_page()
def deliveries(request: MemberRequest, slug: str = "") -> HttpResponse:
    listed = snapshots_of(request.organization).filter(state__in=ONCE_DELIVERED)
    return _list(request, "deliveries", listed, slug)


@member_page()
def latest(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    if delivery := latest_delivery(robot):
        return redirect(delivery)
    messages.info(request, f"{robot.name} has no delivery at present.")
    return redirect("portal:robot_deliveries", request.organization.slug, slug)


def _list(
    request: MemberRequest, section: str, listed: QuerySet[Snapshot], slug: str
) -> HttpResponse:
    robot = access_robot(request.organization, slug) if slug else None
    pages = Paginator(listed.filter(robot=robot) if robot else listed, PER_PAGE)
    context = {
        "robot": robot,
        "page": pages.get_page(request.GET.get("page")),
        "listing": section,
        "section": "" if robot else section,
        "states": State.choices,
    }
    return render(request, "portal/snapshots.html", context)
