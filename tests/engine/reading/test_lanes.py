"""A value that a field's shortcut cannot measure, late in a large file."""

import json

import pytest

import scrapeqc
from scrapeqc.reading import head, lanes, lines

CELLS = [
    *("x ", " x", "x\xa0", "\u3000", "\tx", "é", "7", "7.50", "-0", "0.5", "1e5", "1_000", "007"),
    *("12345678901234567890", "TRUE", "tRue", "NaN", "2027-01-02", "7 ", '"1,234.5"', '"a\n"', ""),
]
VALUES = [
    None,
    "",
    " ",
    "\n",
    'q"\\',
    "7",
    7,
    7.0,
    10**20,
    float("nan"),
    True,
    [],
    [1],
    {},
    {"a": 1},
]


def measured_both_ways(path, monkeypatch):
    expected = scrapeqc.profile(path)
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(lines, "HEAD_LINES", 3)
    monkeypatch.setattr(head, "HEAD_RECORDS", 2)
    monkeypatch.setattr(lanes, "LEAST_BYTES_FOR_A_FIELD", 0)
    profile = scrapeqc.profile(path)
    assert profile.metrics == pytest.approx(expected.metrics)
    assert (profile.tables[0].sample.keys == expected.tables[0].sample.keys).all()


@pytest.mark.parametrize("late", CELLS)
def test_csv(tmp_path, monkeypatch, late):
    path = tmp_path / "run.csv"
    path.write_text(
        "n,t,v,b,z\n" + "1,x,7.5,true,01\n" * 4 + f"2,{late},{late},{late},{late}\n", "utf-8"
    )
    measured_both_ways(path, monkeypatch)


@pytest.mark.parametrize("late", VALUES)
def test_json_lines(tmp_path, monkeypatch, late):
    records = [{"n": 1, "t": "x", "v": 7.5, "b": True}] * 4 + [
        {"n": 2} | dict.fromkeys("tvb", late)
    ]
    path = tmp_path / "run.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    measured_both_ways(path, monkeypatch)
