import json
import subprocess
import sys

import pytest

import scrapeqc
from tests.engine.reference import reference_metrics

RECORDS = [{"sku": "a", "price": 1.5}, {"sku": "é", "price": 2}]
ERROR = {"input": {"url": "u"}, "error": "Page is gone", "error_code": "dead_page"}
SPIDER = f"""
import scrapy

class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        for record in {RECORDS!a}:
            yield record
"""


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.slow
def test_scrapy_feeds_are_read_appended_and_compressed(tmp_path):
    (tmp_path / "spider.py").write_text(SPIDER)
    packed = {"postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}
    feeds = {
        f"{name}.{form}": {"format": form} | options
        for form in ("jsonl", "json", "csv")
        for name, options in {"plain": {}, "packed": packed}.items()
    }
    settings = ["-s", f"FEEDS={json.dumps(feeds)}", "-s", "TELNETCONSOLE_ENABLED=0"]
    for _ in range(2):
        command = [sys.executable, "-m", "scrapy", "runspider", "spider.py", "--nolog", *settings]
        subprocess.run(command, cwd=tmp_path, check=True)
    for feed in feeds:
        assert scrapeqc.profile(tmp_path / feed).metrics == reference_metrics(RECORDS * 2), feed


def test_apify_csv_has_the_metrics_of_its_json(measure):
    text = '\ufeff"a/0/b","a/1/b","shop/zip","tags/0"\n"1","2","01","x"\n"3","","2",""\n'
    records = [
        {"a": [{"b": 1}, {"b": 2}], "shop": {"zip": "01"}, "tags": ["x"]},
        {"a": [{"b": 3}], "shop": {"zip": "2"}},
    ]
    profile = measure(text, "run.csv")
    assert profile.metrics == reference_metrics(records)
    assert "Apify" in profile.notes[0]


def test_a_slash_in_a_plain_header_stays(measure):
    profile = measure('\ufeff"Price/Earnings","Rating/5"\n1,2\n', "run.csv")
    assert list(profile.fields) == ['"Price/Earnings"', '"Rating/5"']


def test_error_rows_are_counted_and_located(measure, any_size):
    profile = measure(lines([*RECORDS * 2, ERROR]))
    assert profile.metrics == reference_metrics(RECORDS * 2)
    assert (profile.notes, profile.damage) == (["left out 1 Bright Data error row (row 5)"], [])


@pytest.mark.parametrize(
    ("late", "kept"), [(ERROR, []), ({"robot_id": 1, "run_id": 2, "data": RECORDS[0]}, RECORDS[:1])]
)
def test_rules_and_records_sift_late_rows_too(tmp_path, any_size, late, kept):
    path = tmp_path / "run.jsonl"
    path.write_text(lines([*RECORDS * 2, late]))
    [test] = scrapeqc.validate(path, [{"rule": "required", "field": "sku"}])
    assert (test.result, test.checked) == ("passed", 4 + len(kept))
    assert [record["sku"] for _, record in scrapeqc.records(path)][4:] == ["a"] * len(kept)


def test_error_rows_in_csv_are_left_out(measure):
    profile = measure("sku,input,error,error_code\na,u,,\n,v,Gone,dead_page\n", "run.csv")
    assert (profile.rows, profile.notes) == (1, ["left out 1 Bright Data error row (row 2)"])


def test_a_run_of_mostly_error_rows_fails(measure):
    profile = measure(json.dumps([ERROR] * 3 + RECORDS), "run.json")
    assert scrapeqc.judge(profile).status == "QC_FAIL"


@pytest.mark.parametrize("records_at", [None, "data"])
def test_web_robots_records_are_unwrapped(measure, any_size, records_at):
    wrapper = {"table_id": "t", "robot_id": "r", "run_id": "1"}
    text = lines(wrapper | {"data": record} for record in RECORDS * 2)
    assert measure(text, "run.json", records_at=records_at).metrics == reference_metrics(
        RECORDS * 2
    )
