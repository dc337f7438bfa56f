"""A run's entities: duplicates, default values, what came apart, and exports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.entities import access, services
from apps.entities.memory import default_key, group_key
from apps.pipeline.downloads import FORMATS
from apps.pipeline.entity_exports import download_entities
from apps.portal.entity_figures import chart_of, side_by_side
from apps.portal.entity_settings import go_back
from apps.portal.pages import ACTION, MemberRequest, member_page, refusal_as_message, seen
from apps.portal.polling import answer_poll
from apps.runs.access import access_run
from apps.runs.models import JUDGED, Run
from scrapeqc.entities.model import Resolution

PER_PAGE = 20

Context = dict[str, Any]


@member_page()
def groups(request: MemberRequest, run_id: int, sure: bool) -> HttpResponse:
    def listing(run: Run, result: Resolution) -> Context:
        shown = access.visible(request.actor, run, result.groups if sure else result.possible)
        page = _page(request, shown)
        keyed = [(group_key(group), group) for group in page]
        found = access.group_reviews_of(run.robot).filter(key__in=[key for key, _ in keyed])
        reviews = {review.key: review for review in found}
        return {
            "sure": sure,
            "page": page,
            "total": result.group_count if sure else result.possible_count,
            "cards": [(key, one, side_by_side([one]), reviews.get(key)) for key, one in keyed],
        }

    return _show(request, run_id, "portal/entity_groups.html", listing)


@member_page()
def defaults(request: MemberRequest, run_id: int) -> HttpResponse:
    def listing(run: Run, result: Resolution) -> Context:
        page = _page(request, result.defaults)
        reviews = {review.key: review for review in access.default_reviews_of(run.robot)}
        keyed = [(default_key(one.field, one.value), one) for one in page]
        cards = [(key, one, chart_of(one), reviews.get(key)) for key, one in keyed]
        return {"page": page, "cards": cards}

    return _show(request, run_id, "portal/entity_defaults.html", listing)


@member_page()
def splits(request: MemberRequest, run_id: int) -> HttpResponse:
    def listing(run: Run, result: Resolution) -> Context:
        page = _page(request, access.visible(request.actor, run, result.splits))
        cards = [(split, side_by_side(split.parts)) for split in page]
        return {"page": page, "total": len(result.splits), "cards": cards}

    return _show(request, run_id, "portal/entity_splits.html", listing)


@member_page(Permission.MANAGE_RUNS, ACTION)
def resolve(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        services.request_resolution(actor=request.actor, run=run)
    return redirect(_address(run))


@member_page(Permission.MANAGE_RULES, ACTION)
def review_group(request: MemberRequest, run_id: int) -> HttpResponse:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        services.review_group(
            actor=request.actor,
            run=run,
            key=request.POST.get("key", ""),
            same="same" in request.POST,
            row=seen(request, "row") if "row" in request.POST else None,
        )
    return go_back(request, _address(run))


@member_page(Permission.MANAGE_RULES, ACTION)
def review_default(request: MemberRequest, run_id: int) -> HttpResponse:
    """The form sends a key, since a browser would change the line breaks in a value."""
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        found = {default_key(d.field, d.value): d for d in access.require_result(run).defaults}
        if (default := found.get(request.POST.get("key", ""))) is None:
            raise WrongState("This run has no such default value. It may have been resolved again.")
        services.review_default(
            actor=request.actor,
            robot=run.robot,
            field=default.field,
            value=default.value,
            kind=request.POST.get("kind", ""),
        )
    return go_back(request, _address(run))


@member_page()
def download(request: MemberRequest, run_id: int) -> HttpResponseBase:
    run = access_run(request.organization, run_id)
    with refusal_as_message(request):
        return download_entities(
            actor=request.actor,
            run=run,
            format=request.GET.get("format", "csv"),
            one_per_entity="one_per_entity" in request.GET,
        )
    return redirect(_address(run))


def _show(
    request: MemberRequest,
    run_id: int,
    template: str,
    listing: Callable[[Run, Resolution], Context],
) -> HttpResponse:
    run = access_run(request.organization, run_id)
    resolution = access.resolution_of(run)
    waiting = f"at-{resolution.percent}" if resolution and resolution.pending else ""
    if request.htmx:
        return answer_poll(request, waiting)
    context: Context = {
        "run": run,
        "robot": run.robot,
        "resolution": resolution,
        "waiting": waiting,
        "may_resolve": request.may["manage_runs"]
        and run.status in JUDGED
        and not run.files_removed_at,
    }
    if resolution and (result := resolution.result):
        context |= listing(run, result) | {
            "result": result,
            "entity_count": result.entity_count,
            "outdated": any(
                reviews(run.robot).filter(reviewed_at__gt=resolution.requested_at).exists()
                for reviews in (access.group_reviews_of, access.default_reviews_of)
            ),
            "formats": FORMATS if access.may_export(request.actor, run) else (),
        }
    return render(request, template, context)


def _page(request: MemberRequest, listed: Sequence[Any]) -> Page[Any]:
    return Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))


def _address(run: Run) -> str:
    return reverse("portal:entities", args=[run.organization.slug, run.pk])
