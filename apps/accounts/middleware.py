import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django_scopes import scopes_disabled

Handler = Callable[[HttpRequest], HttpResponseBase]

# REST answers in UTC. A backfill's dates are read from file names, and are labelled as UTC.
IN_UTC = re.compile(r"/api/|/o/[^/]+/robots/[^/]+/backfill/")


def personal_time_zone(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if IN_UTC.match(request.path):
            return get_response(request)
        with timezone.override(getattr(request.user, "time_zone", None)):
            return get_response(request)

    return middleware


def staff_see_all_organizations(get_response: Handler) -> Handler:
    """Lift the tenant scope for staff, inside Django admin and nowhere else."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(reverse("admin:index")) and request.user.is_staff:
            with scopes_disabled():
                return get_response(request)
        return get_response(request)

    return middleware
