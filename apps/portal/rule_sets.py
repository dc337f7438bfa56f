"""Many rules at once: import, export, copying from another robot, and suggestions."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

import scrapeqc
from apps.accounts.errors import Invalid
from apps.accounts.roles import Permission
from apps.approvals import rules
from apps.portal.pages import (
    ACTION,
    FORM,
    MemberRequest,
    member_page,
    posted,
    refusal_as_message,
    refusal_in_form,
    seen,
)
from apps.portal.rules import back_to_rules
from apps.robots.access import access_robot

MAX_FILE_BYTES = 1_000_000


class ImportForm(forms.Form):
    file = forms.FileField(required=False, label="A YAML file")
    text = forms.CharField(
        required=False,
        strip=False,
        label="Or paste the YAML",
        widget=forms.Textarea({"rows": 12, "class": "code"}),
    )

    def clean(self) -> None:
        file, self.yaml = self.cleaned_data.get("file"), self.cleaned_data.get("text", "")
        if file and file.size > MAX_FILE_BYTES:
            raise forms.ValidationError("A rules file may be at most 1 MB.")
        if file:
            try:
                self.yaml = file.read().decode("utf-8-sig")
            except UnicodeDecodeError as error:
                raise forms.ValidationError("This file is not UTF-8 text.") from error
        if not self.yaml.strip() and not self.errors:
            raise forms.ValidationError("Choose a file, or paste the rules.")


@member_page()
def export(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    disposition = content_disposition_header(True, f"{robot.slug}-rules.yaml")
    return HttpResponse(
        rules.rules_of(robot).to_yaml(),
        content_type="application/yaml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


@member_page(Permission.MANAGE_RULES, FORM)
def import_(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    form, current = ImportForm(posted(request), request.FILES or None), rules.current_version(robot)
    context: dict[str, Any] = {"robot": robot, "form": form, "incoming": None}
    if form.is_valid():
        with refusal_in_form(form), rules.mistakes_as_invalid():
            if "confirm" in request.POST:
                version = seen(request, "version")
                rules.import_rules(
                    actor=request.actor, robot=robot, text=form.yaml, version=version
                )
                return back_to_rules(request, robot, "Imported the rules.")
            context |= {
                "incoming": scrapeqc.parse_rules(form.yaml),
                "yaml": form.yaml,
                "current": current.rules.rules,
                "version": current.number,
            }
    return render(request, "portal/rules_import.html", context)


@member_page(Permission.MANAGE_RULES, ACTION)
def copy(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        rules.copy_rules(actor=request.actor, robot=robot, source=seen(request, "source"))
        messages.success(request, "Copied the rules that this robot did not have.")
    return back_to_rules(request, robot)


@member_page(Permission.MANAGE_RULES, FORM)
def suggest(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        if request.method == "POST":
            rules.add_rules(actor=request.actor, robot=robot, rules=_ticked(request))
            return back_to_rules(request, robot, "Added the ticked rules.")
        found = rules.suggest_rules(actor=request.actor, robot=robot)
        suggestions = [(each, json.dumps(each.rule.to_dict())) for each in found]
        context = {"robot": robot, "suggestions": suggestions}
        return render(request, "portal/rules_suggest.html", context)
    return back_to_rules(request, robot)


def _ticked(request: MemberRequest) -> list[Any]:
    """The rules as they were shown, since a new run may have changed the suggestions."""
    try:
        ticked = [json.loads(rule) for rule in request.POST.getlist("rule")]
    except (ValueError, RecursionError) as error:
        raise Invalid("The ticked rules could not be read. Press Suggest rules again.") from error
    if not ticked:
        raise Invalid("No rule was ticked, so none was added.")
    return ticked
