"""Changes to a robot and its people."""

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, TypedDict, Unpack

from django.db import IntegrityError, transaction
from django.utils import timezone
from django_q.tasks import async_task

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line, storable, validate
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot

# The page for adding a robot has this address.
RESERVED_SLUGS = {"new"}
MAX_FIELDS = {"identity": 20, "entity_fields": 100}
SWITCHES = ("keep_learning", "delivery", "ask_approval", "replace_snapshots", "resolve_runs")
TEXTS = ("records_at", "entity_column", "normalize_by")


class RobotSettings(TypedDict, total=False):
    """People are given as members, or as their email addresses."""

    name: str
    owner: Member | str | None
    clients: Iterable[Member | str]
    expected_interval: timedelta | None
    time_limit: timedelta
    identity: list[str]
    records_at: str | None
    keep_learning: bool
    delivery: bool
    ask_approval: bool
    replace_snapshots: bool
    resolve_runs: bool
    entity_fields: list[str]
    entity_column: str | None
    normalize_by: str | None
    sigmas: float


def create_robot(
    *, actor: Actor, organization: Organization, slug: str, **settings: Unpack[RobotSettings]
) -> Robot:
    """Whoever creates the robot owns it, unless an owner is given."""
    with actor.changing(organization, Permission.MANAGE_ROBOTS):
        robot = Robot(organization=organization, slug=slug, name=slug, last_editor=actor.member)
        validate(robot, ["slug"])
        if slug in RESERVED_SLUGS:
            raise Invalid(f'"{slug}" is reserved. Choose another slug.', "slug")
        settings["owner"] = settings.get("owner") or actor.member
        try:
            with transaction.atomic():
                robot.save()
        except IntegrityError as error:
            raise Invalid(f"There is already a robot called {slug}.", "slug") from error
        _apply(robot, settings)
        audit.record(actor, "robot.created", robot, slug=slug, **_describe(robot))
    return robot


def update_robot(*, actor: Actor, robot: Robot, **settings: Unpack[RobotSettings]) -> Robot:
    """Change the settings that are given. The slug stays, because scrapers upload to it."""
    with actor.changing(robot.organization, Permission.MANAGE_ROBOTS):
        current = lock_robot(robot)
        before = _describe(current)
        _apply(current, settings)
        after = _describe(current)
        changes = {
            name: {"before": before[name], "after": after[name]}
            for name in before
            if before[name] != after[name]
        }
        if changes:
            record_edit(actor, "robot.changed", current, **changes)
        if "keep_learning" in changes and current.keep_learning:
            async_task("apps.pipeline.training.resume_learning", robot.pk, cluster="quick")
        robot.refresh_from_db()
    return robot


def record_edit(actor: Actor, action: str, robot: Robot, **details: Any) -> None:
    """Audit a change to the robot or its thresholds, and make the actor its last editor."""
    robot.edited_at = timezone.now()
    robot.last_editor = actor.member or robot.last_editor
    robot.save(update_fields=["edited_at", "last_editor"])
    audit.record(actor, action, robot, **details)


def _apply(robot: Robot, settings: RobotSettings) -> None:
    if unknown := settings.keys() - RobotSettings.__annotations__.keys():
        raise TypeError(f"A robot has no setting {min(unknown)!r}")
    if "name" in settings:
        robot.name = one_line(settings["name"])
    if "owner" in settings:
        robot.owner = _members([settings["owner"]], "owner")[0] if settings["owner"] else None
    for name, value in settings.items():
        if name in MAX_FIELDS:
            setattr(robot, name, _field_names(value, name))
        elif name in TEXTS:
            setattr(robot, name, storable(str(value or "")).strip())
    robot.sigmas = settings.get("sigmas", robot.sigmas)
    robot.time_limit = settings.get("time_limit", robot.time_limit)
    interval_before = robot.expected_interval
    robot.expected_interval = settings.get("expected_interval", robot.expected_interval)
    for switch in SWITCHES:
        setattr(robot, switch, settings.get(switch, getattr(robot, switch)))
    validate(robot, ["name", "expected_interval", "time_limit", "sigmas", *TEXTS, *SWITCHES])
    if math.isnan(robot.sigmas):
        raise Invalid("Sigmas must be a number.", "sigmas")
    if robot.expected_interval != interval_before:
        robot.expect_next_run()
    robot.save()
    if "clients" in settings:
        robot.clients.set(_members(settings["clients"], "clients"))


def _members(people: Iterable[Member | str], field: str) -> list[Member]:
    """The members of the organization in scope that these people are."""
    emails = [User.objects.normalize_email(storable(str(person))) for person in people]
    members = Member.objects.filter(user__email__in=emails).select_related("user")
    by_email = {member.email: member for member in members}
    if strangers := [email for email in emails if email not in by_email]:
        raise Invalid(f"{strangers[0]} is not a member of this organization.", field)
    return list(by_email.values())


def _field_names(fields: object, setting: str) -> list[str]:
    label, most = setting.replace("_", " "), MAX_FIELDS[setting]
    if not isinstance(fields, list | tuple) or not all(isinstance(f, str) for f in fields):
        raise Invalid(f"The {label} must be a list of field names.", setting)
    names = list(dict.fromkeys(storable(name) for name in fields if name.strip()))
    if len(names) > most:
        raise Invalid(f"The {label} can have at most {most} fields.", setting)
    return names


def _describe(robot: Robot) -> dict[str, Any]:
    return {
        "name": robot.name,
        "owner": robot.owner.email if robot.owner else None,
        "clients": sorted(robot.clients.values_list("user__email", flat=True)),
        "expected_interval": robot.expected_interval,
        "time_limit": robot.time_limit,
        **{name: getattr(robot, name) for name in (*MAX_FIELDS, *TEXTS, "sigmas", *SWITCHES)},
    }
