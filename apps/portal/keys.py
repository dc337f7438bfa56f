"""API keys: created, shown once, revoked."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import access_key, keys_of
from apps.accounts.keys import create_key, revoke_key
from apps.accounts.roles import Permission, Role
from apps.portal.pages import FORM, MemberRequest, member_page, posted, refusal_in_form

KEYS_PER_PAGE = 50


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as nightly crawl.")
    role = forms.ChoiceField(
        choices=Role, initial=Role.DEVELOPER, help_text="Sending runs takes developer."
    )


@member_page(Permission.MANAGE_KEYS, FORM)
def keys(request: MemberRequest) -> HttpResponse:
    form, secret = KeyForm(posted(request)), ""
    if form.is_valid():
        # No redirect follows, because the secret would have to be stored to outlive one.
        with refusal_in_form(form):
            _, secret = create_key(
                actor=request.actor, organization=request.organization, **form.cleaned_data
            )
            form = KeyForm()
    page = Paginator(keys_of(request.organization), KEYS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"section": "keys", "form": form, "secret": secret, "page": page}
    return render(request, "portal/keys.html", context)


@member_page(Permission.MANAGE_KEYS, FORM)
def revoke(request: MemberRequest, key_id: int) -> HttpResponse:
    key = access_key(request.organization, key_id)
    if request.method != "POST":
        return render(request, "portal/key_revoke.html", {"section": "keys", "key": key})
    revoke_key(actor=request.actor, key=key)
    messages.success(request, f"Revoked {key.name}.")
    return redirect("portal:keys", request.organization.slug)
