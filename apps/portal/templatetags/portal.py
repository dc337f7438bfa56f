import math
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.template.defaultfilters import date
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

import scrapeqc
from apps.accounts.access import memberships_of
from apps.accounts.roles import PERMISSIONS, Permission
from apps.alerts.notifications import unread_count
from apps.approvals.access import waiting_for_user
from apps.approvals.rule_changes import amount
from apps.portal import looks, record_grid
from apps.robots.spans import format_interval, format_span
from apps.runs.models import Run

register = template.Library()
register.filter(amount)
register.filter(looks.look)
register.filter(looks.cause)
register.filter(looks.result)
register.filter(record_grid.changes_by_field)
register.filter(record_grid.changed_values)
register.filter(looks.test_look)
register.filter(looks.snapshot_look)


@register.inclusion_tag("portal/parts/navigation.html", takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    members = memberships_of(request.user) if request.user.is_authenticated else ()
    return {
        "request": request,
        "section": context.get("section"),
        "organizations": [member.organization for member in members],
        "reads_only": [
            member.organization
            for member in members
            if Permission.MANAGE_ROBOTS not in PERMISSIONS[member.role]
        ],
        "unread": unread_count(request.user) if members else 0,
        "waiting_count": waiting_for_user(request.user).count() if members else 0,
    }


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon icon-{0}" aria-hidden="true"><use href="#icon-{0}"/></svg>', name
    )


@register.simple_tag
def badge(run: Run | None) -> str:
    return pill(looks.look(run))


@register.filter
def pill(look: looks.Look) -> str:
    return format_html('<span class="badge {}">{}{}</span>', look.tone, icon(look.icon), look.label)


@register.filter
def moment(when: datetime) -> str:
    return date(timezone.localtime(when), "j M Y, H:i T")


@register.filter
def ago(when: datetime) -> str:
    recent = timezone.now() - when < timedelta(minutes=1)
    words = "just now" if recent else f"{timesince(when, depth=1)} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', when.isoformat(), moment(when), words
    )


@register.filter
def span(length: timedelta | float | None) -> str:
    if length is None:
        return ""
    return format_span(length if isinstance(length, timedelta) else timedelta(seconds=length))


@register.filter
def every(interval: timedelta) -> str:
    return format_interval(interval)


@register.filter
def number(value: float | None, unit: str = "") -> str:
    return "–" if value is None else scrapeqc.format_number(value) + unit


@register.filter
def bound(threshold: float, unit: str) -> str:
    return ("at most " if unit == "±%" else "at least ") + amount(threshold, unit)


@register.filter
def days_left(deadline: datetime) -> str:
    days = max(0, math.ceil((deadline - timezone.now()) / timedelta(days=1)))
    return f"{days} day{'' if days == 1 else 's'} left"
