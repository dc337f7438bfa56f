import json

import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scrapeqc
from tests.engine.files import write_csv, write_jsonl
from tests.engine.reading.packing import PACKERS, write_parquet, write_xlsx
from tests.engine.reading.strategies import flat_records, nested_records, texts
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


few = settings(quick, max_examples=8)


@pytest.mark.parametrize("packer", PACKERS)
@settings(quick, max_examples=4)
@given(records=nested_records)
def test_compressed_files(tmp_path, packer, records):
    path = write_jsonl(tmp_path / "run.jsonl", records)
    path.write_bytes(PACKERS[packer](path.read_bytes()))
    assert_measured_right(path, records)


@few
@given(records=nested_records.filter(bool))
def test_a_file_for_each_record(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("dataset")
    for number, record in enumerate(records, 1):
        (folder / f"{number:09}.json").write_text(json.dumps(record, indent=2))
    assert_measured_right(folder, records)


@few
@given(records=flat_records(st.integers(-(10**25), 10**25) | st.lists(texts, max_size=2) | texts))
def test_data_frames(records):
    assert_measured_right(pandas.DataFrame(records, dtype=object), records)


@few
@given(records=flat_records(st.none() | st.booleans() | st.integers(-99, 99) | st.text("aé,;")))
def test_xlsx(tmp_path, records):
    rows = [[f"c{at}" for at in range(len(records[0]))]]
    rows += [[record[key] for key in records[0]] for record in records]
    expected = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    assert_measured_right(write_xlsx(tmp_path / "run.xlsx", run=rows), expected)


offers = st.lists(st.fixed_dictionaries({"p": st.none() | st.integers(-9, 9), "t": texts}))


@few
@given(records=st.lists(st.fixed_dictionaries({"a.b": texts, "offers": offers}), max_size=5))
def test_parquet(tmp_path, records):
    shape = '[{"a.b":"VARCHAR","offers":[{"p":"BIGINT","t":"VARCHAR"}]}]'
    select = f"SELECT r.* FROM (SELECT unnest(from_json(?, '{shape}')) AS r)"
    path = write_parquet(tmp_path / "run.parquet", select, [json.dumps(records)])
    assert_measured_right(path, records)
