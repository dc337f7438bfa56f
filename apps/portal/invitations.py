"""The page on which an invited person accepts. Opening it changes nothing."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from apps.accounts.invitations import accept_invitation, invitation_with
from apps.accounts.models import InvitationState, User
from apps.portal.pages import FORM, posted, refusal_in_form

TEMPLATE = "portal/invitation.html"
NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})


class PasswordForm(forms.Form):
    password1 = forms.CharField(
        label="Choose a password", widget=NEW_PASSWORD, help_text="At least 8 characters."
    )
    password2 = forms.CharField(label="Password again", widget=NEW_PASSWORD)

    def __init__(self, data: Any, email: str) -> None:
        super().__init__(data)
        self.email = email

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        validate_password(password, User(email=self.email))
        return password

    def clean_password2(self) -> str:
        again: str = self.cleaned_data["password2"]
        if again != self.cleaned_data.get("password1", again):
            raise forms.ValidationError("The two passwords differ.")
        return again


@never_cache
@sensitive_post_parameters()
@require_http_methods(FORM)
def accept(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitation_with(token)
    user = request.user if isinstance(request.user, User) else None
    context: dict[str, Any] = {"invitation": invitation}
    if invitation.state != InvitationState.PENDING:
        return render(request, TEMPLATE, context | {"step": "closed"}, status=410)
    if user and user.email != invitation.email:
        return render(request, TEMPLATE, context | {"step": "sign_out"}, status=403)
    if not user and User.objects.filter(email=invitation.email).exists():
        return render(request, TEMPLATE, context | {"step": "sign_in"})

    form = forms.Form(posted(request)) if user else PasswordForm(posted(request), invitation.email)
    if form.is_valid():
        with refusal_in_form(form):
            password = form.cleaned_data.get("password1", "")
            member = accept_invitation(invitation=invitation, user=user, password=password)
            if not user:
                login(request, member.user)
            messages.success(request, f"You have joined {invitation.organization.name}.")
            return redirect(invitation.organization)
    return render(request, TEMPLATE, context | {"form": form})
