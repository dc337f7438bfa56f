"""Uploading one run, or backfilling many. The upload script asks for JSON; a plain form posts."""

from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone

from apps.accounts.errors import Invalid
from apps.accounts.limits import limits_of
from apps.accounts.roles import Permission
from apps.portal.pages import ACTION, FORM, MemberRequest, member_page, posted, refusal_in_form
from apps.robots.access import access_robot
from apps.robots.models import Robot
from apps.runs.models import Mode
from apps.runs.receiving import require_whole_body, takes_runs
from apps.runs.services import upload_run
from scrapeqc.file_dates import read_dates


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[Any]"]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class BackfillForm(forms.Form):
    # An empty file is a run with no records, which is just what has to be caught.
    file = FilesField(allow_empty_file=True, error_messages={"required": "Choose a file."})
    finished_at = forms.DateTimeField(
        required=False,
        label="Finished (UTC)",
        help_text="Now, if left empty.",
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )


class UploadForm(BackfillForm):
    mode = forms.ChoiceField(
        required=False,
        initial=Mode.NORMAL,
        widget=forms.RadioSelect,
        choices=[
            (Mode.NORMAL, "Normal: judged, and alerts people if it is broken"),
            (Mode.TRIAL, "Trial: judged, and nothing more"),
            (Mode.BACKFILL, "Backfill: a past run, which trains but never alerts"),
        ],
    )
    duration = forms.FloatField(required=False, min_value=0, help_text="Seconds that the run took.")
    emits = forms.IntegerField(required=False, min_value=0, help_text="Batches that it sent.")
    inputs = forms.CharField(
        required=False,
        label="Input URLs",
        help_text="What the robot was asked to scrape, one a line. "
        "A rule on records per input then catches those that gave no record.",
        widget=forms.Textarea({"rows": 5, "class": "code"}),
    )
    # One line for each file. A field for each would pass Django's limit on fields.
    tables = forms.CharField(required=False, strip=False)

    def clean_tables(self) -> list[str]:
        lines: str = self.cleaned_data["tables"]
        return lines.split("\n") if lines else []


@takes_runs
@member_page(Permission.MANAGE_RUNS, FORM)
def upload(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusal_in_form(form):
            require_whole_body(request)
            options = {name: v for name, v in form.cleaned_data.items() if v not in (None, "")}
            run = upload_run(actor=request.actor, robot=robot, files=options.pop("file"), **options)
            return _go_to(request, run.get_absolute_url())
    return _show_form(request, "portal/upload.html", form, robot)


@takes_runs
@member_page(Permission.MANAGE_RUNS, FORM)
def backfill(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    form = BackfillForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusal_in_form(form):
            require_whole_body(request)
            for finished_at, file in _dated(**form.cleaned_data):
                try:
                    upload_run(
                        actor=request.actor,
                        robot=robot,
                        files=[file],
                        mode=Mode.BACKFILL,
                        finished_at=finished_at,
                    )
                except Invalid as error:
                    if _from_script(request):
                        raise
                    rest = "It and any later runs were not uploaded; earlier ones were."
                    raise Invalid(f"{file.name}: {error.message} {rest}") from error
            return _go_to(request, robot.get_absolute_url())
    return _show_form(request, "portal/backfill.html", form, robot)


@member_page(Permission.MANAGE_RUNS, ACTION)
def backfill_dates(request: MemberRequest, slug: str) -> HttpResponse:
    """The chosen files' dates, to be looked over before any file is sent."""
    access_robot(request.organization, slug)
    names = [name[-255:] for name in request.POST.get("names", "").split("/")]
    if len(names) > (limit := settings.SCRAPEQC_MAX_RUN_FILES):
        return JsonResponse({"error": f"Choose at most {limit:,} files at a time."}, status=400)
    dates = read_dates(names, now=timezone.now())
    return JsonResponse(
        {"html": render_to_string("portal/parts/file_dates.html", {"dates": dates})}
    )


def _dated(
    file: list["UploadedFile[Any]"], finished_at: datetime | None
) -> list[tuple[datetime, "UploadedFile[Any]"]]:
    """Oldest first. A file that comes with no date must have one in its name."""
    if finished_at and len(file) == 1:
        return [(finished_at, file[0])]
    dates = read_dates([each.name or "" for each in file], now=timezone.now())
    if unsure := [f"{date.name}: {date.problem}." for date in dates if date.problem]:
        advice = "Put a date such as 2026-03-24 in each name, or upload these runs one at a time."
        raise Invalid(f"Nothing was uploaded. {' '.join(unsure[:10])} {advice}", "file")
    pairs = [(d.finished_at, each) for d, each in zip(dates, file, strict=True) if d.finished_at]
    return sorted(pairs, key=lambda pair: pair[0])


def _from_script(request: MemberRequest) -> bool:
    return not request.accepts("text/html")


def _go_to(request: MemberRequest, url: str) -> HttpResponse:
    return JsonResponse({"url": url}) if _from_script(request) else redirect(url)


def _show_form(request: MemberRequest, page: str, form: forms.Form, robot: Robot) -> HttpResponse:
    if _from_script(request) and form.errors:
        problems = [str(message) for messages in form.errors.values() for message in messages]
        return JsonResponse({"error": " ".join(problems)}, status=400)
    most_bytes = limits_of(request.organization).upload_bytes
    limits = {"bytes": most_bytes, "files": settings.SCRAPEQC_MAX_RUN_FILES}
    return render(request, page, {"form": form, "robot": robot, "limits": limits})
