import pytest

import scrapeqc
from scrapeqc import Edit
from tests.engine.files import day, shop, write_jsonl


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
