"""Train QC params, Edit QC and Turn off QC."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import Permission
from apps.portal.pages import (
    ACTION,
    FORM,
    MemberRequest,
    member_page,
    refusal_as_message,
)
from apps.qc.backtest import backtest_edits
from apps.qc.services import request_training, turn_off_qc
from apps.qc.snoozes import active_snoozes, snoozed_metrics
from apps.qc.threshold_form import Sheet, by_field, listing, save_sheet
from apps.qc.thresholds import suspects_of, threshold_table, thresholds_of
from apps.robots.access import access_robot


@member_page(Permission.MANAGE_THRESHOLDS, ACTION)
def train(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        request_training(actor=request.actor, robot=robot)
    return redirect(robot)


@member_page(Permission.MANAGE_THRESHOLDS, FORM)
def turn_off(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    if request.method != "POST":
        return render(request, "portal/turn_off.html", {"robot": robot})
    with refusal_as_message(request):
        turn_off_qc(actor=request.actor, robot=robot)
        messages.success(request, "QC is off: the thresholds are deleted, and the runs are kept.")
    return redirect(robot)


@member_page(methods=FORM)
def thresholds(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    rows = threshold_table(robot)
    listed = listing(rows, request.GET)

    backtest = None
    if request.method == "POST":
        request.actor.require(Permission.MANAGE_THRESHOLDS, request.organization)
        sheet = Sheet(by_field(rows), request.POST)
        if "backtest" in request.POST and sheet.valid:
            with refusal_as_message(request):
                backtest = backtest_edits(
                    actor=request.actor, robot=robot, metrics=sheet.metrics, fields=sheet.fields
                )
        elif save_sheet(request, request.actor, robot, sheet):
            return redirect(request.get_full_path())
    else:
        sheet = Sheet(list(listed["page"]))
    context = {
        "robot": robot,
        **listed,
        "lines": sheet.lines,
        "total": len(rows),
        "backtest": backtest,
        "suspects": suspects_of(thresholds_of(robot)),
        "snoozes": active_snoozes(robot),
        "snoozed": snoozed_metrics(robot),
        "editable": request.may["manage_thresholds"] and request.organization.data_qc_enabled,
    }
    return render(request, "portal/thresholds.html", context)
