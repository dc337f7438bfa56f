"""A robot's rules: reading them, changing them, and their history."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django_scopes import scope, scopes_disabled

import scrapeqc
from apps.accounts.access import memberships_of, one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import storable_json
from apps.approvals.access import baselines_of
from apps.approvals.models import RuleVersion
from apps.approvals.rule_changes import describe_changes, same_but_threshold
from apps.qc import baseline
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot
from apps.robots.services import record_edit
from apps.runs.models import Run, RunResult
from scrapeqc.rules.kinds import COMPARING

SUGGEST_FROM_RUNS = 10


def history_of(robot: Robot) -> QuerySet[RuleVersion]:
    """Newest first."""
    with scope(organization=robot.organization):
        return RuleVersion.objects.filter(robot=robot)


def current_version(robot: Robot) -> RuleVersion:
    """An unsaved version 0, with no rules, until the first change."""
    return history_of(robot).first() or RuleVersion(number=0, document={"rules": []})


def rules_of(robot: Robot) -> scrapeqc.Rules:
    return current_version(robot).rules


@contextmanager
def mistakes_as_invalid(field: str = "rules") -> Iterator[None]:
    try:
        yield
    except scrapeqc.InputError as error:
        raise Invalid(str(error), field) from error


def read_rules(rules: Any) -> scrapeqc.Rules:
    """From a rules file as JSON. Text is refused, as the engine would take it for a path."""
    if not isinstance(rules, dict | list | scrapeqc.Rules):
        raise Invalid('The rules must be an object with a list called "rules".', "rules")
    with mistakes_as_invalid():
        loaded = scrapeqc.load_rules(rules)
    if storable_json(document := loaded.to_dict()) != document:
        raise Invalid("The rules hold a NUL character, which cannot be stored.", "rules")
    return loaded


def set_rules(*, actor: Actor, robot: Robot, rules: Any, version: int | None = None) -> RuleVersion:
    """Replace the rules. `version` is the number that the person was looking at."""
    with actor.changing(robot.organization, Permission.MANAGE_RULES):
        document = read_rules(rules).to_dict()
        locked = lock_robot(robot)
        current = current_version(locked)
        if version not in (None, current.number) and document != current.document:
            raise WrongState(f"{current.changed_by} has changed the rules meanwhile. Look again.")
        stored = _store(actor, locked, document)
        robot.refresh_from_db()
    return stored


def add_rules(*, actor: Actor, robot: Robot, rules: Any) -> RuleVersion:
    """Add those that the robot lacks, after its own."""
    with actor.changing(robot.organization, Permission.MANAGE_RULES):
        added, own = read_rules(rules), rules_of(lock_robot(robot))
        merged = [*own.rules, *(rule for rule in added.rules if rule not in own.rules)]
        document = {
            "identity": list(own.identity or added.identity),
            "rules": [rule.to_dict() for rule in merged],
        }
        return set_rules(actor=actor, robot=robot, rules=document)


def import_rules(
    *, actor: Actor, robot: Robot, text: str, name: str = "rules", version: int | None = None
) -> RuleVersion:
    """Replace the rules with those of a YAML file."""
    actor.require(Permission.MANAGE_RULES, robot.organization)
    with mistakes_as_invalid():
        rules = scrapeqc.parse_rules(text, name=name)
    return set_rules(actor=actor, robot=robot, rules=rules, version=version)


def copy_sources(actor: Actor, robot: Robot) -> QuerySet[Robot]:
    """Robots with rules, here or where the person also develops. A key has its own only."""
    organizations = [robot.organization_id]
    if actor.member and not actor.api_key:
        organizations += [
            member.organization_id
            for member in memberships_of(actor.member.user)
            if Actor.for_member(member).may(Permission.MANAGE_RULES)
        ]
    with scopes_disabled():
        robots = Robot.objects.filter(organization__in=organizations, rule_versions__number=1)
        return robots.exclude(pk=robot.pk).select_related("organization")


def copy_rules(*, actor: Actor, robot: Robot, source: Robot | int) -> RuleVersion:
    """Add another robot's rules to this one's."""
    actor.require(Permission.MANAGE_RULES, robot.organization)
    source_id = source.pk if isinstance(source, Robot) else source
    rules = rules_of(one_or_404(copy_sources(actor, robot), pk=source_id))
    return add_rules(actor=actor, robot=robot, rules=rules)


def suggest_rules(*, actor: Actor, robot: Robot) -> list[scrapeqc.Suggestion]:
    """From the latest good runs, leaving out what the robot has. Nothing is saved."""
    actor.require(Permission.MANAGE_RULES, robot.organization)
    with scope(organization=robot.organization):
        run_ids = baseline.latest_ids(baseline.good_runs(robot))[-SUGGEST_FROM_RUNS:]
        results = RunResult.objects.filter(run__in=run_ids).order_by("run__finished_at", "run_id")
        stored = results.values_list("profile", flat=True)
        profiles = [scrapeqc.Profile.from_json(bytes(profile)) for profile in stored]
    if not profiles:
        raise WrongState("There is no OK run to suggest rules from. Upload a good run first.")
    own = [rule.to_dict() for rule in rules_of(robot).rules]
    return [
        suggestion
        for suggestion in scrapeqc.suggest_rules(profiles)
        if not any(same_but_threshold(suggestion.rule.to_dict(), rule) for rule in own)
    ]


def swap_rule(actor: Actor, locked_robot: Robot, old: dict[str, Any], new: dict[str, Any]) -> None:
    """A customer's change to the threshold of one of the rules in force."""
    document = current_version(locked_robot).document
    rules = [new if rule == old else rule for rule in document["rules"]]
    _store(actor, locked_robot, {**document, "rules": rules}, by_customer=True)


def _store(
    actor: Actor, locked_robot: Robot, document: dict[str, Any], *, by_customer: bool = False
) -> RuleVersion:
    current = current_version(locked_robot)
    if scrapeqc.load_rules(document) == current.rules:
        return current
    if document["rules"] and not any(old.document["rules"] for old in history_of(locked_robot)):
        locked_robot.delivery = True
        locked_robot.save(update_fields=["delivery"])
    version = RuleVersion.objects.create(
        organization=locked_robot.organization,
        robot=locked_robot,
        number=current.number + 1,
        document=document,
        changes=describe_changes(current.document, document) or ["Reordered the rules."],
        changed_by=actor.label,
        by_customer=by_customer,
    )
    record_edit(
        actor, "rules.changed", locked_robot, version=version.number, changes=version.changes
    )
    return version


def lost_baseline(run: Run, rules: scrapeqc.Rules) -> Run | None:
    """The run of a delivery that these rules would compare with, if its files are removed."""
    if not any(rule.rule in COMPARING for rule in rules.rules):
        return None
    return next((one.run for one in baselines_of(run) if one and one.run.files_removed_at), None)
