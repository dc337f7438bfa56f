import json

import pytest
from hypothesis import HealthCheck, given, settings

import scrapeqc
from tests.engine.files import write_csv, write_jsonl
from tests.engine.reading.strategies import flat_records, nested_records
from tests.engine.reference import reference_metrics

pytestmark = pytest.mark.usefixtures("any_size")
quick = settings(
    max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


def assert_measured_right(path, records, **options):
    profile, expected = scrapeqc.profile(path, **options), reference_metrics(records)
    assert profile.metrics == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert not profile.damage


@quick
@given(records=nested_records)
def test_json_lines(tmp_path, records):
    assert_measured_right(write_jsonl(tmp_path / "run.jsonl", records), records)


@quick
@given(records=nested_records)
def test_json_documents(tmp_path, records):
    path = tmp_path / "run.json"
    path.write_text(json.dumps({"data": records}, indent=1, ensure_ascii=False), "utf-8")
    assert_measured_right(path, records)


@quick
@given(records=flat_records())
def test_csv(tmp_path, records):
    assert_measured_right(write_csv(tmp_path / "run.csv", records), records)
