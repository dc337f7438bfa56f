"""Deciding on a snapshot or one of its tests, and withdrawing a delivery."""

from collections.abc import Callable
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.approvals import services
from apps.approvals.access import access_snapshot, access_test, tests_of
from apps.approvals.models import State
from apps.approvals.workflow import Action, require_state
from apps.portal.pages import (
    ACTION,
    FORM,
    MemberRequest,
    member_page,
    posted,
    refusal_as_message,
    seen,
)


class ReasonForm(forms.Form):
    reason = forms.CharField(widget=forms.Textarea({"rows": 4}))


class CommentForm(forms.Form):
    reason = forms.CharField(
        required=False,
        label="Comment",
        help_text="It goes on the receipt.",
        widget=forms.Textarea({"rows": 2}),
    )


class TemporaryForm(CommentForm):
    field_order = ["until"]
    until = forms.DateField(
        required=False,
        label="Also accept later snapshots until",
        help_text="Only if these tests get no worse. Leave it empty for this snapshot alone.",
        widget=forms.DateInput({"type": "date"}),
    )


class DecisionForm(forms.Form):
    decision = forms.CharField()
    threshold = forms.FloatField(required=False)
    reason = forms.CharField(required=False)


@member_page(Permission.APPROVE, ACTION)
def decide(request: MemberRequest, snapshot_id: int, test_id: int) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    test, form = access_test(snapshot, test_id), DecisionForm(request.POST)
    with refusal_as_message(request):
        if not form.is_valid():
            raise Invalid("Choose what to do with the test, and type a threshold as a number.")
        services.decide(
            actor=request.actor,
            snapshot=snapshot,
            test=test,
            revision=seen(request, "revision"),
            **form.cleaned_data,
        )
        if snapshot.state == State.WITH_DEVELOPER:
            messages.success(request, "The rule is changed, and the developer has been told.")
        elif following := next((each for each in tests_of(snapshot) if each.open), None):
            return redirect(f"{snapshot.get_absolute_url()}#test-{following.pk}")
    return redirect(snapshot)


@member_page(Permission.APPROVE, ACTION)
def deliver(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    return _at_once(request, snapshot_id, services.deliver)


@member_page(Permission.APPROVE, ACTION)
def send_back(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    return _at_once(request, snapshot_id, services.send_back)


@member_page(Permission.APPROVE, FORM)
def approve(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    return _confirmed(request, snapshot_id, Action.APPROVE, CommentForm, services.approve)


@member_page(Permission.APPROVE, FORM)
def approve_temporarily(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    service = partial(services.approve, temporarily=True)
    return _confirmed(request, snapshot_id, Action.APPROVE_TEMPORARILY, TemporaryForm, service)


@member_page(Permission.APPROVE, FORM)
def reject(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    return _confirmed(request, snapshot_id, Action.REJECT, ReasonForm, services.reject)


@member_page(Permission.MANAGE_SNAPSHOTS, FORM)
def withdraw(request: MemberRequest, snapshot_id: int) -> HttpResponse:
    return _confirmed(request, snapshot_id, Action.WITHDRAW, ReasonForm, services.withdraw)


def _at_once(
    request: MemberRequest, snapshot_id: int, service: Callable[..., object]
) -> HttpResponse:
    snapshot = access_snapshot(request.organization, snapshot_id)
    with refusal_as_message(request):
        service(actor=request.actor, snapshot=snapshot, revision=seen(request, "revision"))
    return redirect(snapshot)


def _confirmed(
    request: MemberRequest,
    snapshot_id: int,
    action: Action,
    form_class: type[forms.Form],
    service: Callable[..., object],
) -> HttpResponse:
    """An action with a page of its own, which first says what it will do."""
    snapshot = access_snapshot(request.organization, snapshot_id)
    form, tests = form_class(posted(request)), list(tests_of(snapshot))
    try:
        require_state(action, snapshot, tests)
        if form.is_valid():
            revision = seen(request, "revision")
            service(actor=request.actor, snapshot=snapshot, revision=revision, **form.cleaned_data)
            return redirect(snapshot)
    except WrongState as error:
        messages.error(request, error.message)
        return redirect(snapshot)
    except Invalid as error:
        form.add_error(error.field if error.field in form.fields else None, error.message)
    context = {
        "snapshot": snapshot,
        "section": "snapshots",
        "form": form,
        "plan": services.approval_plan(snapshot, tests),
    }
    return render(request, f"portal/snapshot_{action}.html", context)
