"""An organization's limits and retention, the export of its data, and its deletion."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.call_counts import calls_this_minute
from apps.accounts.limits import limits_of
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.pipeline.deleting import delete_organization
from apps.pipeline.organization_export import download_organization
from apps.pipeline.retention import RETENTION_FIELDS, set_retention
from apps.portal.pages import ACTION, FORM, MemberRequest, member_page, posted, refusal_in_form
from apps.runs.room import stored_bytes

RetentionForm = forms.modelform_factory(Organization, fields=RETENTION_FIELDS)


@member_page(Permission.MANAGE_SETTINGS, FORM)
def show(request: MemberRequest) -> HttpResponse:
    organization = request.organization
    kept = {name: getattr(organization, name) for name in RETENTION_FIELDS}
    form = RetentionForm(posted(request), initial=kept)
    if form.is_valid():
        with refusal_in_form(form):
            set_retention(actor=request.actor, organization=organization, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("portal:organization_data", organization.slug)
    context = {
        "section": "organization",
        "form": form,
        "limits": limits_of(organization),
        "stored_bytes": stored_bytes(organization),
        "calls": calls_this_minute(organization),
    }
    return render(request, "portal/organization_data.html", context)


@member_page(Permission.MANAGE_SETTINGS, ACTION)
def export(request: MemberRequest) -> HttpResponseBase:
    return download_organization(actor=request.actor, organization=request.organization)


@member_page(Permission.MANAGE_SETTINGS, FORM)
def delete(request: MemberRequest) -> HttpResponse:
    organization, form = request.organization, forms.Form(posted(request))
    form.fields["confirm"] = forms.CharField(
        label=f"Type {organization.slug} to confirm",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    if form.is_valid():
        with refusal_in_form(form):
            delete_organization(actor=request.actor, organization=organization, **form.cleaned_data)
            messages.success(request, f"{organization.name} has been deleted.")
            return redirect("portal:home")
    context = {"section": "organization", "form": form}
    return render(request, "portal/organization_delete.html", context)
