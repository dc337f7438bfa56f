"""What concerns one person in all their organizations: waiting snapshots and notifications."""

from typing import cast

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from apps.accounts.models import User
from apps.alerts.notifications import mark_read, notifications_of
from apps.approvals.access import waiting_for_user
from apps.portal.pages import FORM, SHOW

PER_PAGE = 50


@never_cache
@login_required
@require_http_methods(SHOW)
def waiting(request: HttpRequest) -> HttpResponse:
    snapshots = waiting_for_user(cast(User, request.user))
    page = Paginator(snapshots, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "portal/waiting.html", {"page": page, "section": "waiting"})


@never_cache
@login_required
@require_http_methods(FORM)
def notifications(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if request.method == "POST":
        mark_read(user=user)
        return redirect("portal:notifications")
    page = Paginator(notifications_of(user), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "portal/notifications.html", {"page": page, "section": "notifications"})
