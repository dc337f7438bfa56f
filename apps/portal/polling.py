"""A page that waits for background work names what it waits for, and asks until that changes."""

from django.http import HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from apps.portal.pages import MemberRequest


def answer_poll(request: MemberRequest, waiting: str) -> HttpResponse:
    if request.GET.get("waiting") == waiting:
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()
