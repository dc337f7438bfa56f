"""Snoozing a finding, and ending a snooze early."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from apps.accounts.errors import Invalid
from apps.accounts.roles import Permission
from apps.portal.pages import ACTION, MemberRequest, member_page, refusal_as_message
from apps.qc.snoozes import access_snooze, end_snooze, snooze_finding
from apps.robots.access import access_robot
from apps.runs.access import access_run


class SnoozeForm(forms.Form):
    finding = forms.IntegerField()
    until = forms.DateField(input_formats=["%Y-%m-%d"])


@member_page(Permission.MANAGE_THRESHOLDS, ACTION)
def snooze(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    form = SnoozeForm(request.POST)
    with refusal_as_message(request):
        if not form.is_valid():
            raise Invalid("Choose a finding and a date, written as YYYY-MM-DD.")
        snooze_finding(actor=request.actor, run=run, **form.cleaned_data)
        messages.success(request, "Snoozed, from the next verdict on.")
    return redirect(run)


@member_page(Permission.MANAGE_THRESHOLDS, ACTION)
def end(request: MemberRequest, slug: str, snooze_id: int) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        end_snooze(actor=request.actor, snooze=access_snooze(robot, snooze_id))
        messages.success(
            request, "The snooze has ended: its metrics count from the next verdict on."
        )
    return redirect(robot)
