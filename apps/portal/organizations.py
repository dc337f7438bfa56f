"""Renaming an organization, and creating one for a new customer."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.founding import developers_of, found_organization
from apps.accounts.roles import Permission, Role
from apps.accounts.services import rename_organization
from apps.portal.pages import FORM, MemberRequest, member_page, posted, refusal_in_form


class NameForm(forms.Form):
    name = forms.CharField(max_length=150)


class NewOrganizationForm(NameForm):
    slug = forms.SlugField(
        label="Short name",
        max_length=60,
        required=False,
        help_text="It is part of every link, and never changes. Left empty, it follows the name.",
    )


@member_page(Permission.MANAGE_SETTINGS, FORM)
def rename(request: MemberRequest) -> HttpResponse:
    organization = request.organization
    form = NameForm(posted(request), initial={"name": organization.name})
    if form.is_valid():
        with refusal_in_form(form):
            rename_organization(actor=request.actor, organization=organization, **form.cleaned_data)
            messages.success(request, f"It is now called {organization.name}.")
            return redirect("portal:organization", organization.slug)
    return render(request, "portal/organization.html", {"section": "organization", "form": form})


@member_page(Permission.MANAGE_SETTINGS, FORM)
def new(request: MemberRequest) -> HttpResponse:
    form, source = NewOrganizationForm(posted(request)), request.organization
    if colleagues := developers_of(source).exclude(pk=request.member.pk):
        form.fields["developers"] = forms.MultipleChoiceField(
            label="Who joins as a developer",
            choices=[(each.email, f"{each.email} ({each.role} here)") for each in colleagues],
            initial=[each.email for each in colleagues if each.role == Role.DEVELOPER],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
    if form.is_valid():
        with refusal_in_form(form):
            chosen = {"developers": [], **form.cleaned_data}
            created = found_organization(actor=request.actor, source=source, **chosen)
            messages.success(request, f"Created {created.name}. Now invite the customer.")
            return redirect("portal:members", created.slug)
    context = {"section": "organization", "form": form}
    return render(request, "portal/organization_new.html", context)
