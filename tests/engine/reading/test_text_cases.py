"""Dirty and damaged JSON and CSV, by the path of a small file and by that of a large one."""

import json

import pytest

import scrapeqc

pytestmark = pytest.mark.usefixtures("any_size")
GOOD_JSON, GOOD_CSV = '{"a":1}\n' * 3, "a,b\n" + "1,x\n" * 3


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def values(*of_v):
    return jsonl({"v": value} for value in of_v)


MEASURED = [
    ("jsonl", '{"shop":{"zip":"A1"}}\n{"shop":{}}', {"shop.zip_cnt": 1, "shop_cnt": 1}),
    ("jsonl", values([{"p": 1}, {"p": 2}, {}], [], []), {"v[].p_cnt": 1, "v[].p_dist": 2}),
    ("jsonl", values("", None, " ", [], 0, False), {"v_cnt": 2}),
    ("jsonl", values({"a": 1, "b": 2}, {"b": 2, "a": 1}, [1], 1), {"v_dist": 3}),
    ("jsonl", '{"a.b":1,"a":{"b":2},"3_ö":3}\n' * 3, {'"a.b"_avg': 1, "a.b_avg": 2, "3_ö_avg": 3}),
    ("jsonl", GOOD_JSON + '{"A":5}', {"a_cnt": 3, "A_cnt": 1}),
    ("jsonl", values(91 * 10**14, 91 * 10**14 + 1, 10**19, 10**19 + 1), {"v_dist": 4}),
    ("jsonl", values(12.5, 12.5, "$12.5"), {"v_cnt": 3, "v_avg": 12.5}),
    ("jsonl", GOOD_JSON + '{"a":NaN}', {"a_cnt": 3, "a_avg": 1}),
    ("jsonl", values("a", "b", "a\0b", "\ud83d"), {"v_dist": 4}),
    ("jsonl", GOOD_JSON + '{"a":' + "9" * 5000 + "}", {"rows": 4, "a_avg": 1}),
    ("jsonl", GOOD_JSON + "\ufeff" + GOOD_JSON, {"rows": 6}),
    ("json", GOOD_JSON.replace("\n", "\r"), {"rows": 3}),
    ("json", "[]", {"rows": 0}),
    ("json", "", {"rows": 0}),
    ("json", '[\n{"a":1}\n][\n{"a":2}\n]', {"rows": 2}),
    ("csv", "", {"rows": 0}),
    ("csv", "a,b\n", {"rows": 0, "a_cnt": 0}),
    ("csv", "sku\na\nsku\nb\n", {"rows": 2}),
    ("csv", GOOD_CSV + " a , b \n2,y\n", {"rows": 4}),
    ("csv", GOOD_CSV + '\ufeff"a","b"\n2,y\n', {"rows": 4}),
    ("csv", "sku,price,price\na,3,4\nb,3,4\n", {"price_avg": 3, "price_2_avg": 4}),
    ("csv", "zip\n1234\n1234\n01234\n", {"zip_dist": 2, "zip_avg": 13 / 3}),
    ("csv", GOOD_CSV + '2,"' + "long\n" * 40_000 + 'x"\n', {"rows": 4, "b_avg": 50_001}),
    ("csv", "a;b\n1;x\n2;x\n3;x\n0,5;x\n", {"a_avg": 1.625}),
    ("csv", "a;b\n1.000;x\n2.000;x\n3.000;x\n0,5;x\n", {"a_avg": 1500.125}),
    ("csv", "a;b\n1.000;0.5\n2.000;1.5\n", {"a_avg": 1.5}),
    ("csv", "a;b\n1,2;x\n1,2,3;x\n4,5,6,7;x\n", {"a_avg": 5}),
    ("csv", "tel;b\n612 345 678;1,5\n612 345 679;2,5\n", {"tel_avg": 11, "b_avg": 2}),
    ("csv", 'a,b\n1.5,x\n2.5,x\n"12,5",x\n', {"a_avg": 2, "a_cnt": 3}),
]


@pytest.mark.parametrize(("suffix", "text", "expected"), MEASURED, ids=range(len(MEASURED)))
def test_dirty_values_are_measured_as_they_are(measure, suffix, text, expected):
    profile = measure(text, f"run.{suffix}")
    assert {name: profile.metrics.get(name) for name in expected} == pytest.approx(expected)
    assert not profile.damage


CLEAN = "name,price,qty\nTea,7,3\nMug,2,4\nPot,1234.5,1200\nCafé,-0.25,5\n"
GERMAN = "name;price;qty\nTea;7;3\nMug;2;4\nPot;1.234,5;1.200\nCafé;-0,25;5\n"
SAVED = {
    "UTF-16": CLEAN.encode("utf-16"),
    "as UTF-16": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decimal commas": GERMAN,
    "price and qty": GERMAN.replace(".", "\xa0"),
    "tabs": GERMAN.replace(";", "\t"),
    "thousands": CLEAN.replace("1234.5,1200", '"1,234.5","1,200"'),
    "names the separator": "sep=;\n" + GERMAN,
    "decimal points": CLEAN.replace("-", "\u2212"),
    "title": "Prices\n\n" + CLEAN,
    "is a title": "Prices, March\n" + CLEAN,
    "empty row": CLEAN + ",,\n",
    "spaces around cells": CLEAN.replace("Pot,", " Pot , "),
    "spaces around names": CLEAN.replace("price", "price "),
}


@pytest.mark.parametrize("note", SAVED)
def test_a_file_as_people_save_it_has_the_clean_metrics_and_a_note(measure, note):
    profile = measure(SAVED[note], "run.csv")
    assert profile.metrics == pytest.approx(measure(CLEAN, "run.csv").metrics)
    assert note in " ".join(profile.notes)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", ",\n"])
def test_line_ends_and_byte_order_marks_need_no_note(measure, end):
    profile = measure("\ufeff" + CLEAN.replace("\n", end), "run.csv")
    assert (profile.metrics, profile.notes) == (measure(CLEAN, "run.csv").metrics, [])


def test_a_late_windows_1252_byte_is_noticed(measure):
    text = "a,b\n" + f"1,{'x' * 999}\n" * 300 + "2,é\n"
    assert measure(text.encode("cp1252"), "run.csv").metrics == measure(text, "run.csv").metrics


DAMAGED = [
    ("jsonl", GOOD_JSON + '{"a":\n', 4),
    ("jsonl", GOOD_JSON.encode() + b'{"a":"\xc3', 4),
    ("jsonl", GOOD_JSON + "\0" * 500, 4),
    ("jsonl", (GOOD_JSON + '{"a":"é').encode("utf-16")[:-1], 4),
    ("jsonl", "{\n" + GOOD_JSON, 1),
    ("txt", 'a":1}\n' + GOOD_JSON, 1),
    ("csv", GOOD_CSV + "2", 5),
    ("csv", GOOD_CSV + "2,y,z\n", 5),
    ("csv", GOOD_CSV + '2,"cut', 5),
    ("csv", GOOD_CSV + '2,"cut\nlater', 5),
    ("csv", GOOD_CSV.encode() + b"2,\xc3", 5),
]


@pytest.mark.parametrize(("suffix", "content", "line"), DAMAGED, ids=range(len(DAMAGED)))
def test_a_damaged_record_is_located_and_the_rest_is_measured(measure, suffix, content, line):
    profile = measure(content, f"run.{suffix}")
    (damage,) = profile.damage
    assert profile.rows == 3
    assert damage.message.startswith("1 damaged record")
    assert damage.message.endswith(f"(line {line})")
    assert scrapeqc.judge(profile, None).status == "QC_FAIL"


DEEP = '{"a":' + "[" * 100_000 + '{"b":1}' + "]" * 100_000 + "}"
REFUSED = [
    ("csv", 'a,b\n1,"x\n2,y\n', "quote opened on line 2"),
    ("csv", GOOD_CSV + '1,"x\n2,y\n', "quote opened on line 5"),
    ("json", '[{"a":1},{"a', "cut off"),
    ("json", "<!DOCTYPE html><title>Bad gateway</title>", "Bad gateway"),
    ("json", f"[{DEEP}]", "nested deeper"),
    ("jsonl", GOOD_JSON + DEEP, "line 4: .* nested deeper"),
    ("jsonl", GOOD_JSON + '{"a":' + "[" * 32 + "]" * 32 + "}", "line 4: .* nested deeper"),
    ("jsonl", GOOD_JSON + jsonl([{f"k{n}": 1 for n in range(10_001)}]), "more fields"),
    ("csv", ",".join(f"k{n}" for n in range(10_001)), "more fields"),
]


@pytest.mark.parametrize(("suffix", "text", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_an_unreadable_file_is_refused_with_the_cause(measure, suffix, text, cause):
    with pytest.raises(scrapeqc.InputError, match=cause):
        measure(text, f"run.{suffix}")


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("run.jsonl", GOOD_JSON + '{"a":"', '"}\n'), ("run.csv", GOOD_CSV + "2,", "\n")],
)
def test_a_late_record_over_the_size_limit_is_refused(measure, name, start, end):
    with pytest.raises(scrapeqc.InputError, match="limit of 16 MiB"):
        measure(start + "x" * 2**24 + end, name)


@pytest.mark.parametrize("key", ["2026-03-{:02}", "{}", "B00{}X", "seller {0}{0}{0}"])
def test_an_object_whose_keys_are_data_stays_one_field(measure, key):
    assert list(measure(values(*({key.format(n): 1} for n in range(1, 20)))).fields) == ["v"]


def test_a_sparse_object_keeps_its_fields(measure):
    names = [first + second for first in "abcdefgh" for second in "abcdefgh"]
    assert len(measure(values(*({name: 1} for name in names * 3))).fields) == 1 + len(names)


def test_a_torn_line_among_wrapped_records_is_damage(measure):
    profile = measure('{"data":{"a":1}}\n' * 2 + '{"data":{"a\n{"data":{"a":4}}', records_at="data")
    assert profile.metrics["a_avg"] == 2
    assert profile.damage[0].message.endswith("(line 3)")


@pytest.mark.parametrize("cell", ["x" * 99, "x" * 98 + "\n"], ids=["one line", "many lines"])
def test_a_huge_last_row_is_not_lost(measure, cell):
    assert measure(f'{GOOD_CSV}2,"{cell * 50_000}"\n', "run.csv").rows == 4
