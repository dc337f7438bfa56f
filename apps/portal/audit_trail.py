"""The audit trail, in words."""

from datetime import date
from typing import Any

import django_filters
from django import forms
from django.core.paginator import Paginator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator, capfirst

from apps.accounts.access import audit_trail_of
from apps.accounts.models import AuditEntry
from apps.accounts.roles import Permission
from apps.approvals.models import State
from apps.portal.pages import MemberRequest, member_page

ENTRIES_PER_PAGE = 50
LONGEST_DETAIL = 400
SUBJECTS = {
    "member": "Members",
    "invitation": "Invitations",
    "key": "API keys",
    "organization": "The organization",
    "robot": "Robots",
    "run": "Runs",
    "thresholds": "Thresholds",
    "rules": "Rules",
    "snapshot": "Snapshots",
    "delivery": "Downloads of deliveries",
    "webhook": "Webhooks",
}
ACTIONS = {
    "snapshot.override": "Sent to the customer with explanations",
    "snapshot.decide": "Failed test decided",
    "snapshot.set_custom_threshold": "Custom threshold set",
    "snapshot.approve": "Approved",
    "snapshot.approve_temporarily": "Approved temporarily",
    "snapshot.reject": "Rejected",
    "snapshot.deliver": "Delivered",
    "snapshot.send_back": "Sent back",
    "snapshot.withdraw": "Withdrawn",
    "snapshot.pass": "Passed its tests",
    "snapshot.ask": "Sent to the customer",
    "snapshot.hold": "Held for the developer",
    "snapshot.deliver_automatically": "Delivered automatically",
    "snapshot.return": "Returned to the developer",
}
DAY = {
    "widget": forms.DateInput({"type": "date"}),
    "validators": [MinValueValidator(date(1990, 1, 1)), MaxValueValidator(date(9000, 1, 1))],
}


class TrailFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(label="Person or name", method="naming", max_length=200)
    about = django_filters.ChoiceFilter(
        "action",
        "startswith",
        label="About",
        choices=list(SUBJECTS.items()),
        empty_label="Everything",
    )
    since = django_filters.DateFilter("created_at", "date__gte", label="From", **DAY)
    until = django_filters.DateFilter("created_at", "date__lte", label="To", **DAY)

    def naming(self, entries: QuerySet[AuditEntry], name: str, text: str) -> QuerySet[AuditEntry]:
        return entries.filter(Q(actor__icontains=text) | Q(target__icontains=text))


@member_page(Permission.READ_AUDIT_TRAIL)
def show(request: MemberRequest) -> HttpResponse:
    trail = TrailFilter(request.GET, audit_trail_of(request.organization))
    page = Paginator(trail.qs, ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    rows = [(entry, _action(entry.action), _details(entry.details)) for entry in page]
    context = {"section": "organization", "form": trail.form, "page": page, "rows": rows}
    return render(request, "portal/audit_trail.html", context)


def _action(name: str) -> str:
    return ACTIONS.get(name) or _label(name)


def _label(name: str) -> str:
    return capfirst(name.replace(".", " ").replace("_", " ").replace("data qc", "Data QC"))


def _details(details: dict[str, Any]) -> list[str]:
    if details.keys() == {"before", "after"}:
        lines = [capfirst(_in_words(details))]
    else:
        told = {name: value for name, value in details.items() if value not in (None, "", [], {})}
        lines = [line for name, value in told.items() for line in _lines(name, value)]
    return [Truncator(line).chars(LONGEST_DETAIL) for line in lines]


def _lines(name: str, value: Any) -> list[str]:
    match name, value:
        case "state", str() if value in State.values:
            return [f"State: {capfirst(State(value).label)}"]
        case "text", str():
            return [value]
        case "explanations", list():
            return [f"Explanation: {_in_words(each)}" for each in value]
        case "explanations", dict():
            return [f"Explanation of {test}: {_in_words(why)}" for test, why in value.items()]
    return [f"{_label(name)}: {_in_words(value)}"]


def _in_words(value: Any) -> str:
    match value:
        case None | "" | []:
            return "nothing"
        case bool():
            return "yes" if value else "no"
        case {"before": before, "after": after} if len(value) == 2:
            return f"from {_in_words(before)} to {_in_words(after)}"
        case dict():
            return "; ".join(f"{name}: {_in_words(item)}" for name, item in value.items())
        case list():
            return ", ".join(map(_in_words, value))
    return str(value)
