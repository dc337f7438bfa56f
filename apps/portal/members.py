"""Members and their invitations."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import access_invitation, access_member, invitations_of, members_of
from apps.accounts.invitations import revoke_invitation
from apps.accounts.roles import Permission, Role
from apps.accounts.services import change_role, heir_of, remove_member
from apps.pipeline.inviting import invite
from apps.portal.pages import (
    ACTION,
    FORM,
    MemberRequest,
    member_page,
    posted,
    refusal_as_message,
    refusal_in_form,
)

MEMBERS_PER_PAGE = 100


class InvitationForm(forms.Form):
    email = forms.EmailField(help_text="They get a link that works once, for 7 days.")
    role = forms.ChoiceField(choices=Role, initial=Role.VIEWER)


@member_page(methods=FORM)
def members(request: MemberRequest) -> HttpResponse:
    organization, form = request.organization, InvitationForm(posted(request))
    if form.is_bound:
        request.actor.require(Permission.MANAGE_MEMBERS, organization)
    if form.is_valid():
        with refusal_in_form(form):
            invitation = invite(actor=request.actor, organization=organization, **form.cleaned_data)
            messages.success(request, f"Invited {invitation.email}.")
            return redirect("portal:members", organization.slug)
    paginator = Paginator(members_of(organization), MEMBERS_PER_PAGE)
    context = {
        "section": "members",
        "page": paginator.get_page(request.GET.get("page")),
        "form": form,
        "roles": Role.choices,
        "invitations": invitations_of(organization).filter(accepted_at=None, revoked_at=None),
    }
    return render(request, "portal/members.html", context)


@member_page(Permission.MANAGE_MEMBERS, ACTION)
def revoke(request: MemberRequest, invitation_id: int) -> HttpResponse:
    invitation = access_invitation(request.organization, invitation_id)
    with refusal_as_message(request):
        revoke_invitation(actor=request.actor, invitation=invitation)
        messages.success(request, f"The link sent to {invitation.email} no longer works.")
    return redirect("portal:members", request.organization.slug)


@member_page(Permission.MANAGE_MEMBERS, ACTION)
def role(request: MemberRequest, member_id: int) -> HttpResponse:
    member = access_member(request.organization, member_id)
    with refusal_as_message(request):
        change_role(actor=request.actor, member=member, role=request.POST.get("role", ""))
        messages.success(request, f"{member.email} now has the role {member.role}.")
    return redirect("portal:members", request.organization.slug)


@member_page(Permission.MANAGE_MEMBERS, FORM)
def remove(request: MemberRequest, member_id: int) -> HttpResponse:
    member = access_member(request.organization, member_id)
    if request.method != "POST":
        context = {
            "section": "members",
            "member": member,
            "heir": heir_of(member, request.actor),
            "robot_count": member.owned_robots.count(),
            "keys": member.api_keys.filter(revoked_at=None),
        }
        return render(request, "portal/member_remove.html", context)
    with refusal_as_message(request):
        remove_member(actor=request.actor, member=member)
        messages.success(request, f"Removed {member.email} from {request.organization.name}.")
        if member == request.member:
            return redirect("portal:home")
    return redirect("portal:members", request.organization.slug)
