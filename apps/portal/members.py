from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import members_of
from apps.portal.pages import MemberRequest, member_page

MEMBERS_PER_PAGE = 100


@member_page()
def members(request: MemberRequest) -> HttpResponse:
    paginator = Paginator(members_of(request.organization), MEMBERS_PER_PAGE)
    context = {"section": "members", "page": paginator.get_page(request.GET.get("page"))}
    return render(request, "portal/members.html", context)
