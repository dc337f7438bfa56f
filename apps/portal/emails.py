"""Which emails a person gets, and the addresses that bounced."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from apps.accounts.access import access_member, access_membership, memberships_of
from apps.accounts.actors import Actor
from apps.accounts.models import User
from apps.accounts.roles import Permission
from apps.alerts.bounces import resume_email
from apps.alerts.choices import choose_topics, topics_of
from apps.alerts.subjects import Topic
from apps.portal.pages import ACTION, FORM, MemberRequest, member_page, refusal_as_message


@never_cache
@login_required
@require_http_methods(FORM)
def choices(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if request.method == "POST":
        member = access_membership(user, request.POST.get("organization", ""))
        with refusal_as_message(request):
            choose_topics(actor=Actor.for_member(member), topics=request.POST.getlist("topics"))
            messages.success(request, f"Saved your choice for {member.organization.name}.")
        return redirect("portal:email_choices")
    chosen = [(member.organization, topics_of(member)) for member in memberships_of(user)]
    return render(request, "portal/email_choices.html", {"chosen": chosen, "topics": Topic.choices})


@member_page(Permission.MANAGE_MEMBERS, ACTION)
def resume(request: MemberRequest, member_id: int) -> HttpResponse:
    member = access_member(request.organization, member_id)
    resume_email(actor=request.actor, member=member)
    messages.success(request, f"{member.email} will be mailed again.")
    return redirect("portal:members", request.organization.slug)
