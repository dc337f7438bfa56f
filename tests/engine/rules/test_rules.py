import json
from fractions import Fraction

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scrapeqc
from scrapeqc.cli import main
from tests.engine.files import write_csv, write_jsonl
from tests.engine.reference import identity, type_of


@pytest.fixture
def test_of(tmp_path):
    """The test of one rule on records, or on the values of a field `v`."""

    def run(records, rule, write=write_jsonl, before=None, **options):
        def path_of(name, values):
            rows = [v if isinstance(v, dict) else {"id": at, "v": v} for at, v in enumerate(values)]
            return write(tmp_path / f"{name}.{'csv' if write is write_csv else 'jsonl'}", rows)

        rules = scrapeqc.parse_rules(f"identity: id\nrules: [{{{rule}}}]")
        previous = None if before is None else path_of("before", before)
        path = path_of("run", records)
        (test,) = scrapeqc.validate(path, rules, previous=previous, **options)
        assert scrapeqc.check(path, rules=rules, previous=previous, **options).tests == [test]
        return test

    return run


@pytest.mark.parametrize(
    ("values", "rule", "checked", "failing"),
    [
        (["7", None, None], "uniqueness", 1, []),
        ([1, 1.0, "1", "a", "A", 1], "uniqueness", 6, [1, 5]),
        ([0, False, "", " ", None, []], "required", 6, [2, 3, 4, 5]),
        ([4, None, "5", "many", 4.0, 4.5], "type, type: integer", 5, [2, 3, 5]),
        ([12.5, "$12.5", True], "type, type: number", 3, [1, 2]),
        (["2025-02-30", "soon", "2024-02-29", "Sept. 5, 2024"], "type, type: date", 4, [0, 1]),
        (
            [
                "2 Jan 2027",
                "02.01.2027",
                "January 2nd, 2027",
                "Sat, 2 Jan 2027",
                "1.2.3",
                2027,
                "today",
            ],
            "type, type: date",
            7,
            [4, 5, 6],
        ),
        (["13/01/2027", "14/01/2027", "01/13/2027"], "type, type: date", 3, [2]),
        (["13/01/2027", "01/14/2027", "01/13/2027"], "type, type: date", 3, [0]),
        (["02.01.2027", "2027-01-02"], "type, type: date, format: DD.MM.YYYY", 2, [1]),
        (
            [
                "2027-01-02T10:00:00Z",
                "2027-01-02 10:00:00.5+02:00",
                "3/2/2024 9:00:00 AM",
                "2027-01-02",
                "2027-01-02T25:00",
            ],
            "type, type: datetime",
            5,
            [3, 4],
        ),
        (
            ["https://bücher.example/a?b#c", "/a", "http://", "http://a b"],
            "type, type: url",
            4,
            [1, 2, 3],
        ),
        (["a.b+c@example.org", "a@b", "a b@example.org"], "type, type: email", 3, [1, 2]),
        (["S", "s", "NO", 1, "1", 1.0], "custom, one_of: [S, NO, 1]", 6, [1, 4]),
        ([10**19 + 1, 10**19 + 2], "custom, one_of: [10000000000000000001]", 2, [1]),
        (["AB-1", "xAB-1", "it's"], r"custom, pattern: '[A-Z]+-\d+'", 3, [1, 2]),
        (["https://a", "http://a"], "custom, pattern: '^https:'", 2, [1]),
        (["a" * 5000 + "!"], "custom, pattern: '(a+)+$'", 1, [0]),
        ([0, 10, -0.01, 10.01, "5"], "custom, min: 0, max: 10", 5, [2, 3, 4]),
        (["né", "n", "abcd", [1, 2]], "custom, min_length: 2, max_length: 3", 4, [1, 2]),
    ],
)
def test_a_rule_counts_the_records_that_it_lists(test_of, values, rule, checked, failing):
    test = test_of(values, f"field: v, rule: {rule}")
    assert (test.checked, test.failed, test.failing_rows()) == (checked, len(failing), failing)
    assert test.result == ("failed" if failing else "passed")


def test_a_csv_cell_has_the_type_that_it_looks(test_of):
    test = test_of([4, None, "5", "many"], "rule: type, field: v, type: integer", write_csv)
    assert (test.checked, test.failed) == (3, 1)
    assert not test_of(["007", 12], "rule: custom, field: v, one_of: [007, 12]", write_csv).failed


def test_one_failure_in_50_000_is_not_rounded_away(test_of):
    test = test_of([1] * 49_999 + [-1], "rule: custom, field: v, min: 0")
    assert (test.result, test.achieved, test.failing_rows()) == ("failed", 99.998, [49_999])
    assert "1 of 50,000" in test.message
    assert test.passes_at(test.passing_threshold)


def test_a_field_that_first_appears_late_is_tested(test_of):
    records = [{"id": n, "text": "x" * 100} for n in range(5000)] + [{"id": 5000, "v": "$1"}]
    assert test_of(records, "rule: type, field: v, type: number").failing_rows() == [5000]


@pytest.mark.parametrize(
    "rule", ["required", "uniqueness", "custom, min: 0", "fill_rate, threshold: 0"]
)
def test_a_misspelled_field_fails_with_a_suggestion(test_of, rule):
    test = test_of([{"price": 1}], f"field: pirce, rule: {rule}")
    assert (test.result, test.passing_threshold) == ("failed", None)
    assert "no such field" in test.message
    assert "did you mean price" in test.message


def test_with_no_records_only_counts_are_evaluated(test_of):
    assert test_of([], "rule: min_records, threshold: 1").result == "failed"
    assert test_of([], "rule: required, field: v").result == "not_evaluated"


def test_fields_are_unique_together_and_inside_lists(test_of):
    pairs = [{"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 1, "b": 2}, {"c": 1}]
    assert test_of(pairs, "rule: uniqueness, fields: [a, b]").failing_rows() == [2]
    lists = [{"o": [{"p": 1}, {"p": -2}]}, {"o": []}, {"o": [{"p": 1}]}]
    assert test_of(lists, "rule: uniqueness, field: 'o[].p'").failing_rows() == [2]
    test = test_of(lists, "rule: custom, field: 'o[].p', min: 0")
    assert (test.checked, test.failing_rows()) == (2, [0])


def test_stability_and_size_change_compare_with_the_last_delivery(test_of):
    rule = "rule: stability, field: v, max_change: 10%"
    test = test_of([1.1, 1.2, "n/a", 0, 5], rule, before=[1, 1, 1, 0])
    assert (test.checked, test.failing_rows()) == (3, [1])
    assert test_of([3, 4], "rule: stability, field: v, max_change: 2", before=[1, 1]).failed == 1
    assert test_of([1], rule).result == "not_evaluated"
    assert test_of(["$1", "$1"], rule, before=[1, 1]).failed == 2
    twins = [{"id": 1, "v": 1}, {"id": 1, "v": 9}]
    assert test_of(twins, rule, before=twins[::-1]).result == "passed"
    assert "no such table" in test_of([1], "rule: size_change, threshold: 1, table: t").message
    size = test_of([1] * 2, "rule: size_change, threshold: 10", before=[1] * 3)
    assert (size.result, size.achieved, size.passing_threshold) == ("failed", 33.33, 33.34)


def test_a_repaired_run_passes_against_the_last_clean_delivery(test_of, tmp_path):
    clean = write_jsonl(tmp_path / "clean.jsonl", [{"id": n} for n in range(10)])
    rule = "rule: size_change, threshold: 10"
    assert test_of([1] * 10, rule, before=[1] * 5, last_clean=clean).result == "passed"


def test_an_input_with_no_record_fails(test_of):
    rule = "rule: records_per_input, field: v, min: 2"
    test = test_of(["u/a", "u/a", "u/b", 7, 7], rule, inputs=["u/a", " u/b", "u/c", "7", ""])
    assert (test.checked, test.failed, test.missing_inputs) == (4, 2, ["u/c"])
    assert test.failing_rows() == [2]
    assert test_of([], rule, inputs=["u/a"]).result == "failed"


def test_completeness_allows_exactly_its_share(test_of):
    records = [{"a": 1, "b": 1, "c": {"d": 1, "e": 1}}, {"a": 1, "b": 1}, {"a": 1}]
    assert test_of(records, "rule: completeness, max_empty: 50").failing_rows() == [2]


def test_placeholders_count_as_empty(test_of):
    test = test_of(["N/A", "x", 0], "rule: required, field: v", placeholders={"v": ["N/A", "0"]})
    assert test.failing_rows() == [0, 2]


def test_a_rule_finds_its_table(tmp_path):
    source = {
        "shops": write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "city": None}]),
        "items": write_jsonl(tmp_path / "b.jsonl", [{"id": 1}, {"id": 1}]),
    }
    rules = [
        {"rule": "required", "field": "city"},
        {"rule": "uniqueness", "field": "id", "table": "items"},
        {"rule": "uniqueness", "field": "shops/id"},
        {"rule": "uniqueness", "field": "id"},
        {"rule": "min_records", "threshold": 2, "table": "shops"},
    ]
    tests = scrapeqc.validate(source, rules)
    assert [(test.table, test.result) for test in tests] == [
        *[("shops", "failed"), ("items", "failed"), ("shops", "passed")],
        *[(None, "failed"), ("shops", "failed")],
    ]
    assert "must name its table" in tests[3].message
    assert len(tests.to_frame()) == 5


@settings(derandomize=True, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    values=st.lists(
        st.none() | st.booleans() | st.integers(-2, 2) | st.text("a 1", max_size=2), min_size=1
    ),
    threshold=st.integers(0, 100),
)
def test_rules_agree_with_plain_python(tmp_path, values, threshold):
    filled = [at for at, value in enumerate(values) if type_of(value)]
    keys = [identity(value) for value in values]
    expected = {
        "required": (len(values), [at for at in range(len(values)) if at not in filled]),
        "uniqueness": (len(filled), [at for at in filled if keys[at] in keys[:at]]),
        "custom": (
            len(filled),
            [at for at in filled if type_of(values[at]) != "number" or values[at] < 0],
        ),
    }
    rules = [{"rule": kind, "field": "v", "threshold": threshold} for kind in expected]
    rules[-1]["min"] = 0
    for test in scrapeqc.validate(
        write_jsonl(tmp_path / "a.jsonl", [{"v": v} for v in values]), rules
    ):
        checked, failing = expected[test.rule]
        assert (test.checked, test.failing_rows()) == (checked, failing)
        assert scrapeqc.Test.from_dict(test.to_dict()) == test
        if checked:
            passes = Fraction(100 * (checked - len(failing)), checked) >= threshold
            assert (test.result == "passed") == passes
            assert test.passes_at(test.passing_threshold)


def test_the_command_line_exits_1_for_a_failed_test_and_2_for_bad_rules(tmp_path, capsys):
    run = write_jsonl(tmp_path / "a.jsonl", [{"price": 9}, {"price": 10}, {}])
    rules = tmp_path / "rules.yaml"
    rules.write_text("rules:\n  - {rule: required, field: price}\n", encoding="utf-16")
    assert main(["check", str(run), "--rules", str(rules), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    expected = {"result": "failed", "threshold": 100, "achieved": 66.67, "checked": 3, "failed": 1}
    assert result["status"] == "OK"
    assert result["tests"][0].items() >= expected.items()
    rules.write_text("rules:\n  - {rule: requierd, field: price}\n")
    assert main(["check", str(run), "--rules", str(rules)]) == 2
    assert (
        "line 2, rule 1: there is no rule requierd; did you mean required?"
        in capsys.readouterr().err
    )
