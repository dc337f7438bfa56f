"""A person's own name, time zone and ways of signing in."""

from typing import cast

from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from apps.accounts.models import User
from apps.accounts.profiles import save_profile, time_zones
from apps.portal.pages import FORM, posted, refusal_in_form


class ProfileForm(forms.Form):
    name = forms.CharField(max_length=150, required=False)
    time_zone = forms.ChoiceField(
        choices=lambda: [(zone, zone.replace("_", " ")) for zone in time_zones()],
        help_text="Times on pages and in your emails are given in it.",
    )


@never_cache
@login_required
@require_http_methods(FORM)
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = ProfileForm(posted(request), initial={"name": user.name, "time_zone": user.time_zone})
    if form.is_valid():
        with refusal_in_form(form):
            save_profile(user=user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("portal:account")
    context = {"form": form, "two_factor": is_mfa_enabled(user)}
    return render(request, "portal/account.html", context)
