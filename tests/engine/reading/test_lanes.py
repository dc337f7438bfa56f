"""A value that a field's shortcut cannot measure, late in a large file."""

import csv
import json
import random

import pytest

import scrapeqc
from scrapeqc.profiling import sampling
from scrapeqc.reading import csv_part, head, lanes, lines

CELLS = [
    *("\x0bx\t", "\x01x"),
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
USUAL = [["x", "é z", "N/A", "2027-01-02"], [1, 7.5, -3, 120], [True, False], [None]]
ODD = [
    *("", " ", "x ", "\tx", "\x85", "\u2003\u2028", "\u200b", "a\0b", "~", "😀", "é" * 400, 'q"\\'),
    *("7.", "-.5", "+5", "007", "1e", "1_0", "tRue", "NaN", "null", "2027-13-02", "1,234.5"),
    *(None, True, -0.0, 1e-7, 2**53 - 1, 2**53, 1e22, float("inf"), [], [1], {"k": 1}),
]
RULES = [
    *({"rule": "type", "type": name} for name in ("string", "integer", "boolean", "date", "url")),
    {"rule": "custom", "one_of": ["x", 7.5, True]},
    {"rule": "custom", "min": 0},
    {"rule": "custom", "max_length": 3},
    {"rule": "uniqueness"},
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


def random_rows(chance):
    """Each of four columns is of one kind in the first rows, and may hold odd values later."""
    columns = [chance.choices(usual, k=200) for usual in chance.choices(USUAL, [3, 3, 2, 1], k=4)]
    for column in chance.choices(columns, k=4):
        column[chance.randrange(10, 200)] = chance.choice(ODD)
    return list(zip(range(200), *columns, strict=True))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["n", *"abcd"], *rows])


def write_json_lines(path, rows):
    records = ({"n": n, "a": a, "b": b, "in": {"c": c, "d": d}} for n, a, b, c, d in rows)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def outcome(path, rules):
    profile, _, tests = scrapeqc.check(path, rules=rules, placeholders={"a": ["N/A", "120"]})
    sample = profile.tables[0].sample
    sampled = [sample.rows.tolist(), sample.keys.tolist(), sample.kinds.tolist(), sample.texts]
    return profile.metrics, profile.notes, sampled, list(tests)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("name", "write"), [("a.csv", write_csv), ("a.jsonl", write_json_lines)])
def test_lanes_equal_the_general_path(tmp_path, monkeypatch, name, write, seed):
    chance, path = random.Random(f"{name}{seed}"), tmp_path / name
    write(path, random_rows(chance))
    rules = [rule | {"field": "a"} for rule in chance.sample(RULES, chance.choice([2, 9]))]
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(head, "HEAD_RECORDS", 5)
    # So few that the scan has to choose the sampled records.
    monkeypatch.setattr(sampling, "_MOST_VALUES", 0)
    metrics, *rest = outcome(path, rules)
    monkeypatch.setattr(lanes, "LEAST_BYTES_FOR_A_FIELD", 0)
    assert outcome(path, rules) == (pytest.approx(metrics), *rest)


@pytest.mark.parametrize("cell_bytes", [900, 1900, 5000])
@pytest.mark.parametrize("rows_after", [0, 1, 300])
def test_a_cell_that_outgrows_the_buffer(measure, monkeypatch, cell_bytes, rows_after):
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(csv_part, "_BUFFER_BYTES", 1024)
    monkeypatch.setattr(csv_part, "_TAIL_BYTES", 256)
    text = "n,t\n" + "1,x\n" * 500 + f"2,{'y' * cell_bytes}\n" + "1,x\n" * rows_after
    metrics = measure(text, "run.csv").metrics
    assert (metrics["rows"], metrics["t_dist"]) == (501 + rows_after, 2)
