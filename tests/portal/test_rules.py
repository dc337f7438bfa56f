import pytest

from apps.approvals.rules import rules_of, set_rules
from apps.portal.rule_form import TITLES, RuleForm
from apps.robots.services import create_robot
from scrapeqc import load_rules
from scrapeqc.rules.kinds import KINDS

RULES = "/o/acme/robots/shop/rules/"
EXAMPLES = [
    {"rule": "uniqueness", "fields": ["a", "007"], "threshold": 99.5},
    {"rule": "type", "field": "day", "type": "date", "format": "%d/%m/%Y"},
    {"rule": "custom", "field": "size", "one_of": ["S", "42", 42, True, "007"]},
    {"rule": "custom", "field": "price", "min": 0, "max": 10**20, "table": "2024"},
    {"rule": "stability", "field": "price", "max_change": "50%"},
    {"rule": "completeness", "max_empty": 0},
]


def test_every_kind_has_a_form_with_all_its_options():
    assert TITLES.keys() == KINDS.keys()
    for name, kind in KINDS.items():
        assert set(kind.options) <= RuleForm(None, name).fields.keys()


@pytest.mark.parametrize("written", EXAMPLES)
def test_saving_an_untouched_form_keeps_the_rule(written):
    rule = load_rules([written]).rules[0]
    form = RuleForm(RuleForm(None, rule.rule, rule).initial, rule.rule, rule)
    assert form.is_valid(), form.errors
    assert form.rule == rule


def test_a_preview_tests_the_latest_run_and_saves_nothing(developer, robot, upload):
    upload([{"price": 1}, {"price": -7}])
    form = {"field": "price", "min": "0", "preview": "1"}
    text = developer.post(RULES + "new/?kind=custom", form).text
    assert "Preview on the latest run: Failed" in text
    assert "1 of 2" in text
    assert not rules_of(robot).rules


def test_a_double_click_on_remove_removes_one_rule(developer, robot, actors):
    set_rules(actor=actors["developer"], robot=robot, rules=EXAMPLES)
    developer.post(RULES + "0/remove/", {"version": 1})
    text = developer.post(RULES + "0/remove/", {"version": 1}, follow=True).text
    assert "changed since you loaded" in text
    assert len(rules_of(robot).rules) == len(EXAMPLES) - 1


def test_rules_are_copied_exported_and_imported(developer, robot, actors, organization):
    other = create_robot(actor=actors["developer"], organization=organization, slug="b", name="B")
    set_rules(actor=actors["developer"], robot=other, rules=EXAMPLES)
    developer.post(RULES + "copy/", {"source": other.pk})
    text = developer.get(RULES + "export/").text
    developer.post(RULES + "0/remove/", {"version": 1})
    assert "Replace 5 rules with 6?" in developer.post(RULES + "import/", {"text": text}).text
    developer.post(RULES + "import/", {"text": text, "confirm": 1, "version": 2})
    assert rules_of(robot) == rules_of(other)


def test_a_mistake_in_an_import_is_named(developer, robot):
    text = developer.post(RULES + "import/", {"text": "rules: [{rule: requird, field: a}]"}).text
    assert "did you mean required" in text


def test_ticked_suggestions_become_rules(developer, robot, history):
    suggestion, value = developer.get(RULES + "suggest/").context["suggestions"][0]
    developer.post(RULES + "suggest/", {"rule": [value]})
    assert list(rules_of(robot).rules) == [suggestion.rule]


def test_editing_a_rule_keeps_its_place(developer, robot, actors):
    set_rules(actor=actors["developer"], robot=robot, rules=EXAMPLES)
    developer.post(RULES + "4/edit/1/", {"field": "price", "max_change": "5", "threshold": "98%"})
    edited = {"rule": "stability", "field": "price", "max_change": 5, "threshold": 98}
    assert rules_of(robot) == load_rules([*EXAMPLES[:4], edited, EXAMPLES[5]])


def test_delivery_settings_are_saved(developer, robot, fresh):
    developer.post("/o/acme/robots/shop/delivery-settings/", {"delivery": 1, "ask_approval": 1})
    saved = fresh(robot)
    assert (saved.delivery, saved.ask_approval, saved.replace_snapshots) == (True, True, False)
