import pytest
from django.http import Http404

from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.accounts.models import Member
from apps.approvals import rules
from apps.approvals.access import snapshot_of
from apps.pipeline.rule_testing import preview_rules
from apps.robots.services import create_robot
from tests.approvals.conftest import RULES, records


def test_the_first_rule_turns_delivery_on_and_each_change_is_kept(set_rules, robot):
    for new in (RULES, RULES, RULES[:1]):
        set_rules(new)
    assert robot.delivery
    newest, _ = rules.history_of(robot)
    assert newest.changed_by == "developer@example.com"
    assert newest.changes == ["Removed “title is present” (threshold 100%)."]


def test_bad_stale_and_forbidden_changes_are_refused(set_rules, robot, actors):
    set_rules(RULES)
    for bad in ("rules.yaml", [{"rule": "requierd"}]):
        with pytest.raises(Invalid):
            set_rules(bad)
    with pytest.raises(WrongState):
        rules.set_rules(actor=actors["developer"], robot=robot, rules=[], version=0)
    with pytest.raises(Forbidden):
        rules.set_rules(actor=actors["customer"], robot=robot, rules=[])


def test_rules_are_copied_only_from_where_one_develops(robot, actors, members, outsider):
    other, developer = Actor.for_member(outsider), actors["developer"]
    source = create_robot(actor=other, organization=outsider.organization, slug="theirs")
    rules.import_rules(actor=other, robot=source, text="rules: [{rule: required, field: a}]")
    user = members["developer"].user
    there = Member.objects.create(organization=outsider.organization, user=user, role="viewer")
    with pytest.raises(Http404):
        rules.copy_rules(actor=developer, robot=robot, source=source)
    there.role = "developer"
    there.save()
    assert rules.copy_rules(actor=developer, robot=robot, source=source).rules.rules[0].field == "a"


def test_suggested_rules_pass_in_a_preview(history, robot, actors):
    who = {"actor": actors["developer"], "robot": robot}
    suggested = [suggestion.rule.to_dict() for suggestion in rules.suggest_rules(**who)]
    preview = preview_rules(**who, rules=[*suggested, {"rule": "required", "field": "pirce"}])
    assert suggested
    assert [test.field for test in preview.tests if test.result == "failed"] == ["pirce"]


def test_an_input_with_no_record_fails(set_rules, upload):
    set_rules([{"rule": "records_per_input", "field": "title", "min": 1}])
    test = snapshot_of(upload(records(2), inputs="T0\r\nT1\n\nT9\n")).tests.first()
    assert (test.result, test.outcome.missing_inputs) == ("failed", ["T9"])
