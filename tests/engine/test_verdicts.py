import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scrapeqc
from scrapeqc import Edit
from tests.engine.files import day, shop, write_jsonl
from tests.engine.reading.strategies import nested_records


@pytest.fixture(scope="module")
def profile_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "run.jsonl"

    def measure(records, number=10, **options):
        return scrapeqc.profile(write_jsonl(path, records), finished_at=day(number), **options)

    return measure


@pytest.fixture(scope="module")
def thresholds(profile_of):
    return scrapeqc.train([profile_of(shop(n), n, duration=60 + n % 3) for n in range(10)])


def test_the_next_good_run_is_ok(profile_of, thresholds):
    verdict = scrapeqc.judge(profile_of(shop(10), duration=61), thresholds)
    assert (verdict.status, verdict.checked, verdict.findings) == ("OK", True, [])


def test_without_thresholds_a_run_is_ok_but_not_checked(profile_of):
    verdict = scrapeqc.judge(profile_of(shop(10)), None)
    assert (verdict.status, verdict.checked) == ("OK", False)
    assert {check.metric: check.value for check in verdict.checks}["rows"] == 300


@pytest.mark.parametrize("field", ["price", "note"])
def test_a_field_that_vanishes_fails_the_run(profile_of, thresholds, field):
    records = [{k: v for k, v in record.items() if k != field} for record in shop(10)]
    verdict = scrapeqc.judge(profile_of(records), thresholds)
    assert verdict.status == "QC_FAIL"
    assert verdict.findings[0].field == field
    assert verdict.checks[0].failed


@pytest.mark.parametrize("rows", [0, 150])
def test_lost_records_are_one_finding(profile_of, thresholds, rows):
    verdict = scrapeqc.judge(profile_of(shop(10)[:rows]), thresholds)
    assert [finding.metrics[0] for finding in verdict.findings] == ["rows"]


def test_a_run_that_took_far_longer_fails_but_an_unknown_duration_does_not(profile_of, thresholds):
    assert scrapeqc.judge(profile_of(shop(10), duration=3000), thresholds).status == "QC_FAIL"
    assert scrapeqc.judge(profile_of(shop(10)), thresholds).status == "OK"


def test_thresholds_follow_a_trend(profile_of):
    runs = [profile_of(shop(0, round(200 * 1.05**n)), n) for n in range(13)]
    thresholds = scrapeqc.train(runs[:-1])
    assert scrapeqc.judge(runs[-1], thresholds).status == "OK"
    assert scrapeqc.judge(profile_of(shop(0, 200), 12), thresholds).status == "QC_FAIL"


def test_a_typed_bound_is_absolute_and_inclusive(profile_of, thresholds):
    profile = profile_of(shop(10))
    at, above = (thresholds.with_edits({"price_cnt": Edit(min=n)}) for n in (300, 301))
    assert scrapeqc.judge(profile, at).status == "OK"
    assert scrapeqc.judge(profile, above).findings[0].metrics == ["price_cnt"]
    assert above.bounds()["price_cnt"].min == 301


def test_an_ignored_field_cannot_fail(profile_of, thresholds):
    profile = profile_of([record | {"in_stock": False} for record in shop(10)])
    assert scrapeqc.judge(profile, thresholds).status == "QC_FAIL"
    assert scrapeqc.judge(profile, thresholds.with_edits({}, ["in_stock"])).status == "OK"


def test_thresholds_and_verdicts_survive_being_stored(profile_of, thresholds):
    profile = profile_of(shop(10)[:100])
    verdict = scrapeqc.judge(profile, scrapeqc.Thresholds.from_dict(thresholds.to_dict()))
    assert scrapeqc.Verdict.from_dict(verdict.to_dict()) == scrapeqc.judge(profile, thresholds)
    assert "rows" in set(verdict.to_frame()["metric"]) & set(thresholds.to_frame()["metric"])


def test_training_needs_a_run():
    with pytest.raises(scrapeqc.InputError, match="at least one"):
        scrapeqc.train([])


def every(step, change):
    return lambda records: [r | change(r) if at % step == 0 else r for at, r in enumerate(records)]


def shifted(field):
    return lambda records: [r | {field: records[at - 1][field]} for at, r in enumerate(records)]


def where_cedar(change):
    return lambda records: [r | change if r["category"] == "cedar" else r for r in records]


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (where_cedar({"price": None}), "emptied", r"price is empty .* all with category = cedar"),
        (every(20, lambda r: {"price": r["price"] * 100}), "scaled", r"100 times .* in 5(\.\d)?%"),
        (every(1, lambda r: {"price": r["price"] * 1.2}), "scaled", r"price is 1\.2 times"),
        (every(1, lambda r: {"price": f"{r['price']} kr"}), "other_type", "price is text"),
        (every(20, lambda r: {"title": "Einen Moment"}), "common_value", 'title is "Einen Moment"'),
        (every(5, lambda r: {"title": f"<i>{r['title']}</i>"}), "reshaped", "title has markup"),
        (every(1, lambda r: {"title": r["title"][:7]}), "shortened", "title is cut short"),
        (every(1, lambda r: {"brand": "Elm & Sons"}), "stuck", "brand is stuck"),
        (every(1, lambda r: {"title": r["brand"]}), "copied", "title now holds .* brand"),
        (
            every(1, lambda r: {"title": r["brand"], "brand": r["title"]}),
            "swapped",
            "title and brand",
        ),
        (shifted("title"), "out_of_step", "title is off by one"),
        (shifted("url"), "out_of_step", "url is off by one"),
        (lambda records: records[:180], "stopped_early", r"stopped at 6\d%"),
        (lambda records: records + records[:9], "repeated", r"\(9\) repeat an earlier one"),
        (
            lambda rs: [r for r in rs if r["category"] != "cedar"],
            "section_lost",
            "category = cedar",
        ),
        (
            lambda rs: [{k.replace("title", "name"): v for k, v in r.items()} for r in rs],
            "renamed",
            "title is gone, and looks renamed to name",
        ),
    ],
)
def test_a_fault_is_one_finding_that_names_it(profile_of, thresholds, fault, kind, words):
    verdict = scrapeqc.judge(profile_of(fault(shop(10))), thresholds)
    (finding,) = verdict.findings
    assert finding.kind == kind
    assert re.search(words, finding.message), finding.message
    assert set(finding.metrics) == {check.metric for check in verdict.checks if check.failed}
    silenced = thresholds.with_edits(dict.fromkeys(finding.metrics, Edit(ignore=True)))
    assert scrapeqc.judge(profile_of(fault(shop(10))), silenced).status == "OK"


def test_examples_show_a_record_beside_its_last_good_version(profile_of, thresholds):
    records = every(10, lambda r: {"title": "Einen Moment"})(shop(10))
    example = scrapeqc.judge(profile_of(records), thresholds).findings[0].examples[0]
    good = shop(10)[example.row]
    assert (example.record, example.value, example.before) == (
        good["url"],
        "Einen Moment",
        good["title"],
    )


def test_a_large_run_is_compared_through_a_sample_of_bounded_size(profile_of):
    runs = [profile_of(shop(n, 12_000), n) for n in range(5)]
    thresholds = scrapeqc.train(runs[:-1])
    assert len(runs[0].to_json()) < 2**20
    assert thresholds.identity == ["url"]
    assert scrapeqc.judge(runs[-1], thresholds).status == "OK"
    broken = profile_of(shifted("price")(shop(4, 12_000)), 4)
    assert scrapeqc.judge(broken, thresholds).findings[0].field == "price"


def test_one_broken_run_among_the_good_is_pointed_out_and_teaches_nothing(profile_of):
    fault = every(4, lambda r: {"price": None})
    runs = [profile_of(fault(shop(n)) if n == 6 else shop(n), n) for n in range(10)]
    thresholds = scrapeqc.train(runs)
    (suspect,) = thresholds.suspects
    assert (suspect.position, suspect.left_out) == (6, True)
    assert suspect.message.startswith("price is empty in 25%")
    assert scrapeqc.judge(profile_of(shop(10)), thresholds).status == "OK"
    slight = every(20, lambda r: {"price": None})(shop(10))
    assert scrapeqc.judge(profile_of(slight), thresholds).status == "QC_FAIL"


def test_a_step_change_is_the_new_normal(profile_of):
    cents = every(1, lambda r: {"price": round(r["price"] * 100)})
    runs = [profile_of(cents(shop(n)) if n >= 8 else shop(n), n) for n in range(12)]

    def statuses(thresholds, number):
        both = profile_of(cents(shop(number)), number), profile_of(shop(number), number)
        return [scrapeqc.judge(profile, thresholds).status for profile in both]

    assert statuses(scrapeqc.train(runs[:9]), 9) == ["OK", "OK"]
    assert statuses(scrapeqc.train(runs[:9], accepted=[8]), 9) == ["OK", "QC_FAIL"]
    assert statuses(scrapeqc.train(runs), 12) == ["OK", "QC_FAIL"]


@pytest.mark.parametrize("leaking", ["rows", "price"])
def test_a_slow_leak_is_caught_before_a_fifth_is_gone(profile_of, leaking):
    runs = [profile_of(shop(0), n) for n in range(8)]
    for step in range(1, 11):
        lost = set(random.Random(0).sample(range(300), 300)[: 6 * step])
        records = [r | {"price": None} if at in lost else r for at, r in enumerate(shop(0))]
        if leaking == "rows":
            records = [record for record in records if record["price"]]
        runs.append(profile_of(records, 7 + step))
        verdict = scrapeqc.judge(runs[-1], scrapeqc.train(runs[:-1]))
        if verdict.findings and step > 1:
            break
    assert step < 10
    assert verdict.findings[0].kind == "slow_leak"


def test_weekends_are_held_against_weekends(profile_of):
    def run(number, weekend):
        return profile_of(shop(100 * number, (60 if weekend else 200) + number % 5), number)

    thresholds = scrapeqc.train([run(n, n % 7 > 4) for n in range(19)])
    assert scrapeqc.judge(run(19, True), thresholds).status == "OK"
    assert scrapeqc.judge(run(21, False), thresholds).status == "OK"
    assert scrapeqc.judge(run(21, True), thresholds).status == "QC_FAIL"
    assert "day of the week" in thresholds.bounds()["rows"].source


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(runs=st.lists(nested_records, min_size=2, max_size=7))
def test_any_history_gives_thresholds_and_a_verdict_that_can_be_stored(profile_of, runs):
    *history, latest = [profile_of(records * 8, n) for n, records in enumerate(runs)]
    thresholds = scrapeqc.Thresholds.from_json(scrapeqc.train(history).to_json())
    verdict = scrapeqc.Verdict.from_json(scrapeqc.judge(latest, thresholds).to_json())
    explained = {metric for finding in verdict.findings for metric in finding.metrics}
    assert explained == {check.metric for check in verdict.checks if check.failed}
    assert b"\\u0000" not in verdict.to_json().replace(b"\\\\", b"")
    assert scrapeqc.judge(history[-1], scrapeqc.train(history[-1:] * 3)).status == "OK"


def test_runs_are_learned_in_the_order_of_their_times(profile_of):
    thresholds = scrapeqc.train([profile_of(shop(n, 80), n) for n in reversed(range(6))])
    assert scrapeqc.judge(profile_of(shop(6, 80), 6), thresholds).status == "OK"


@pytest.mark.parametrize("empty", [0, 6])
def test_an_empty_run_at_either_end_of_the_history_is_pointed_out(profile_of, empty):
    runs = [profile_of([] if n == empty else shop(n), n) for n in range(7)]
    thresholds = scrapeqc.train(runs)
    assert [suspect.position for suspect in thresholds.suspects] == [empty]
    assert scrapeqc.judge(profile_of(shop(7), 7), thresholds).status == "OK"


def test_an_ignored_field_may_come_or_go(profile_of, thresholds):
    ignoring = thresholds.with_edits({}, ["title", "blurb"])
    gone = [{k: v for k, v in record.items() if k != "title"} for record in shop(10)]
    new = [record | {"blurb": record["url"]} for record in shop(10)]
    assert [scrapeqc.judge(profile_of(run), ignoring).status for run in (gone, new)] == ["OK", "OK"]


def test_records_after_only_empty_runs_are_not_given_as_a_percentage(profile_of):
    verdict = scrapeqc.judge(profile_of(shop(0, 80)), scrapeqc.train([profile_of([])] * 2))
    assert verdict.findings[0].message == "The run has 80 records; it usually has none"


def test_an_inverted_flag_is_not_called_off_by_one(profile_of):
    thresholds = scrapeqc.train([profile_of(shop(0), n) for n in range(4)])
    inverted = every(1, lambda r: {"in_stock": not r["in_stock"]})(shop(0))
    (finding,) = scrapeqc.judge(profile_of(inverted, 4), thresholds).findings
    assert finding.message.startswith("in_stock is the opposite of its last value")


@pytest.mark.parametrize(
    ("fault", "edits"),
    [
        (lambda records: records[:150], {"rows": Edit(min=100)}),
        (every(2, lambda r: {"price": None}), {"price_cnt": Edit(ignore=True)}),
        (every(1, lambda r: {"price": r["price"] * 3}), {"price_avg": Edit(max=1000)}),
    ],
)
def test_an_edit_of_a_core_metric_covers_the_other_signs(profile_of, thresholds, fault, edits):
    edited, records = thresholds.with_edits(edits), fault(shop(10))
    assert scrapeqc.judge(profile_of(records), edited).status == "OK"
    also_stuck = profile_of([record | {"brand": "Elm"} for record in records])
    assert [finding.kind for finding in scrapeqc.judge(also_stuck, edited).findings] == ["stuck"]
