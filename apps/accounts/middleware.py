from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django_scopes import scopes_disabled

Handler = Callable[[HttpRequest], HttpResponseBase]


def staff_see_all_organizations(get_response: Handler) -> Handler:
    """Lift the tenant scope for staff, inside Django admin and nowhere else."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith(reverse("admin:index")) and request.user.is_staff:
            with scopes_disabled():
                return get_response(request)
        return get_response(request)

    return middleware
