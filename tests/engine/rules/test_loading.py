import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scrapeqc


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("rules:\n- rule: required\n  feild: a", "line 3, rule 1: .* did you mean field"),
        ("rules:\n- {rule: fill_rate, field: a}", "line 2, rule 1: .* needs a threshold"),
        ("rules:\n- {rule: required, field: a, threshold: 101}", "from 0 to 100"),
        ("rules:\n- {rule: type, field: a, type: dat}", "did you mean date"),
        ("rules:\n- {rule: custom, field: a}", "needs one of"),
        ("rules:\n- {rule: custom, field: a, min: 5, max: 1}", "min is above max"),
        ("rules:\n- {rule: custom, field: a, min: '1,5'}", "must be a number"),
        ("rules:\n- {rule: custom, field: a, pattern: '(?=a)'}", "not a valid RE2 pattern"),
        ("rules:\n- {rule: type, field: a, type: date, format: '%Q'}", "date format"),
        ("rules:\n- {rule: required, field: a, field: b}", "line 2: field is given twice"),
        ("rules:\n\t- rule: required", "line 2: not valid YAML"),
        ("rule: []", "did you mean rules"),
        ("", "expected `rules:`"),
        ("version: 2\nrules: []", "version 2"),
        ("[" * 20 + "]" * 20, "nested deeper"),
        ("rules: &a [*a]", "aliases"),
    ],
)
def test_a_mistake_is_reported_with_its_place(text, complaint):
    with pytest.raises(scrapeqc.RulesError, match=complaint):
        scrapeqc.parse_rules(text)


def test_rules_as_people_type_them():
    typed = "Identity: url\nRules:\n- {Rule: Fill Rate, Field: 2024, Threshold: 85 %}\n"
    typed += "- {rule: min-records, threshold: '1,000'}"
    clean = [
        {"rule": "fill_rate", "field": "2024", "threshold": 85},
        {"rule": "min_records", "threshold": 1000},
    ]
    assert scrapeqc.parse_rules(typed).to_dict() == {
        "version": 1,
        "identity": ["url"],
        "rules": clean,
    }


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["NO", "007", "1e5", "true", "1:30", "~", 7, 0.5, 1e-7, True])
        | st.text(st.characters(exclude_characters="\0", codec="utf-8"), min_size=1),
        min_size=1,
    )
)
def test_rules_come_back_from_yaml_unchanged(choices):
    rules = scrapeqc.load_rules([{"rule": "custom", "field": "o[].p", "one_of": choices}])
    assert scrapeqc.parse_rules(rules.to_yaml()).to_json() == rules.to_json()
