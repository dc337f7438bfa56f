"""A robot's rules: the list with its history, and adding, editing and removing one."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.approvals.models import RuleVersion
from apps.approvals.rules import add_rules, copy_sources, current_version, history_of, set_rules
from apps.pipeline.rule_testing import preview_rules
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
from apps.portal.record_grid import grid
from apps.portal.rule_form import TITLES, RuleForm
from apps.robots.access import access_robot
from apps.robots.models import Robot
from apps.runs.models import JUDGED
from scrapeqc.rules.kinds import KINDS

CHANGES_PER_PAGE = 10
STALE = "The rules have changed since you loaded the page. Here they are as they stand now."


@member_page()
def show(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    context = {
        "robot": robot,
        "version": current_version(robot),
        "page": Paginator(history_of(robot), CHANGES_PER_PAGE).get_page(request.GET.get("page")),
        "sources": copy_sources(request.actor, robot) if request.may["manage_rules"] else (),
    }
    return render(request, "portal/rules.html", context)


@member_page(Permission.MANAGE_RULES, FORM)
def new(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    if (kind := request.GET.get("kind", "")) not in KINDS:
        kinds = [(name, title, KINDS[name].about) for name, title in TITLES.items()]
        return render(request, "portal/rule_kinds.html", {"robot": robot, "kinds": kinds})
    form = RuleForm(posted(request), kind)
    if form.is_valid() and "preview" not in request.POST:
        with refusal_in_form(form):
            add_rules(actor=request.actor, robot=robot, rules=[form.rule.to_dict()])
            return back_to_rules(request, robot, "Saved the rule. It applies from the next run on.")
    return _show_form(request, robot, form)


@member_page(Permission.MANAGE_RULES, FORM)
def edit(request: MemberRequest, slug: str, version: int, position: int) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        current = _still_current(robot, version, position)
        rule = current.rules.rules[position]
        form = RuleForm(posted(request), rule.rule, rule)
        if form.is_valid() and "preview" not in request.POST:
            with refusal_in_form(form):
                _replace(request, robot, current, position, [form.rule.to_dict()])
                done = "Saved the rule. It applies from the next run on."
                return back_to_rules(request, robot, done)
        return _show_form(request, robot, form, editing=True)
    return back_to_rules(request, robot)


@member_page(Permission.MANAGE_RULES, ACTION)
def remove(request: MemberRequest, slug: str, position: int) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    with refusal_as_message(request):
        current = _still_current(robot, seen(request, "version"), position)
        _replace(request, robot, current, position, [])
        messages.success(request, f"Removed the rule: {current.rules.rules[position].description}")
    return back_to_rules(request, robot)


def back_to_rules(request: MemberRequest, robot: Robot, done: str = "") -> HttpResponse:
    if done:
        messages.success(request, done)
    return redirect("portal:rules", request.organization.slug, robot.slug)


def _still_current(robot: Robot, version: int, position: int) -> RuleVersion:
    """A position means nothing in another version of the rules."""
    current = current_version(robot)
    if current.number != version or position >= len(current.rules.rules):
        raise WrongState(STALE)
    return current


def _replace(
    request: MemberRequest, robot: Robot, current: RuleVersion, position: int, new: list[Any]
) -> None:
    rules = list(current.document["rules"])
    rules[position : position + 1] = new
    document = {**current.document, "rules": rules}
    set_rules(actor=request.actor, robot=robot, rules=document, version=current.number)


def _show_form(
    request: MemberRequest, robot: Robot, form: RuleForm, editing: bool = False
) -> HttpResponse:
    latest = robot.runs.filter(status__in=JUDGED).first()
    context = {
        "robot": robot,
        "form": form,
        "editing": editing,
        "title": TITLES[form.kind],
        "about": KINDS[form.kind].about,
        "field_names": list(latest.profile.fields) if latest and latest.profile else [],
    }
    if form.is_valid():
        with refusal_in_form(form):
            preview = preview_rules(actor=request.actor, robot=robot, rules=[form.rule.to_dict()])
            failing = (shown.values for shown in preview.failing[0])
            context |= {"test": preview.tests[0], "grid": grid(failing, form.rule.named_fields)}
    return render(request, "portal/rule_form.html", context)
