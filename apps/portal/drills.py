"""The fire drill: starting one, its progress and its results."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import Permission
from apps.portal.pages import FORM, MemberRequest, member_page, refusal_as_message
from apps.portal.polling import answer_poll
from apps.qc.drills import latest_drill, request_fire_drill
from apps.qc.snoozes import active_snoozes
from apps.robots.access import access_robot


@member_page(methods=FORM)
def fire_drill(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    if request.method == "POST":
        request.actor.require(Permission.MANAGE_THRESHOLDS, request.organization)
        with refusal_as_message(request):
            request_fire_drill(actor=request.actor, robot=robot)
        return redirect(request.path)
    drill = latest_drill(robot)
    waiting = f"{drill.done}-{drill.total}" if drill and drill.pending else ""
    if request.htmx:
        return answer_poll(request, waiting)
    context = {"robot": robot, "drill": drill, "snoozes": active_snoozes(robot), "waiting": waiting}
    return render(request, "portal/fire_drill.html", context)
