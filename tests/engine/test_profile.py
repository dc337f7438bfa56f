import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import scrapeqc
from tests.engine.files import shop, write_csv, write_jsonl


def test_every_field_has_a_count_a_distinct_count_and_an_average(measure):
    profile = measure(
        '{"price":10,"name":"né","ok":true,"tags":["a"]}\n'
        '{"price":20.5,"name":"abcd","ok":false,"tags":["a"]}\n'
        '{"price":10.0,"name":" ","ok":true}\n',
        duration=12,
        emits=3,
    )
    assert profile.metrics == pytest.approx(
        {"duration": 12, "emits": 3, "rows": 3, "row_size": (14 + 18 + 6) / 3}
        | {"price_cnt": 3, "price_dist": 2, "price_avg": 13.5}
        | {"name_cnt": 2, "name_dist": 2, "name_avg": 3}
        | {"ok_cnt": 3, "ok_dist": 2, "ok_avg": 2 / 3}
        | {"tags_cnt": 2, "tags_dist": 1, "tags_avg": 5}
    )


def test_a_mixed_field_is_averaged_over_its_commonest_type(measure):
    assert measure('{"v":1}\n{"v":3}\n{"v":"a long text"}').metrics["v_avg"] == 2


def test_the_format_does_not_move_a_metric(tmp_path):
    records = shop(0)
    (tmp_path / "run.json").write_text(json.dumps(records, indent=2))
    expected = scrapeqc.profile(write_jsonl(tmp_path / "run.jsonl", records)).metrics
    for path in (tmp_path / "run.json", write_csv(tmp_path / "run.csv", records)):
        assert scrapeqc.profile(path).metrics == pytest.approx(expected)


def test_several_files_are_one_run_whatever_their_formats(tmp_path):
    records = shop(0)
    halves = [
        write_jsonl(tmp_path / "a.jsonl", records[:100]),
        write_csv(tmp_path / "b.csv", records[100:]),
    ]
    whole = scrapeqc.profile(write_jsonl(tmp_path / "whole.jsonl", records))
    assert scrapeqc.profile(halves).metrics == pytest.approx(whole.metrics)


def test_named_tables_prefix_their_metrics(tmp_path):
    products = write_jsonl(tmp_path / "a.jsonl", [{"price": 1}, {"price": 3}])
    shops = write_csv(tmp_path / "b.csv", [{"city": "Oslo"}])
    metrics = scrapeqc.profile({"products": products, "shops": [shops]}).metrics
    assert (metrics["rows"], metrics["products/rows"], metrics["shops/rows"]) == (3, 2, 1)
    assert (metrics["products/price_avg"], metrics["shops/city_cnt"]) == (2, 1)


def test_a_profile_survives_being_stored(measure):
    profile = measure('{"a":{"b":1}}', finished_at=datetime(2026, 1, 1, tzinfo=UTC))
    assert scrapeqc.Profile.from_dict(json.loads(json.dumps(profile.to_dict()))) == profile
    assert list(profile.to_frame()["field"]) == ["a", "a.b"]


def test_huge_numbers_give_finite_metrics(measure):
    profile = measure('{"v":1.5e308}\n{"v":1.7e308}\n')
    assert profile.metrics["v_avg"] == pytest.approx(1.6e308)
    assert scrapeqc.Profile.from_json(profile.to_json()) == profile


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(scrapeqc.InputError, match=r"gone\.jsonl: No such file"):
        scrapeqc.profile(tmp_path / "gone.jsonl")


def test_the_engine_loads_neither_django_nor_pandas(tmp_path):
    path = write_jsonl(tmp_path / "run.jsonl", shop(0))
    program = (
        "import sys, scrapeqc; p = scrapeqc.profile(sys.argv[1]);"
        "scrapeqc.judge(p, scrapeqc.train([p]));"
        "print([m for m in ('django', 'pandas') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path], text=True) == "[]\n"
