"""A large JSON document gives what it would if each record were read with care."""

import io
import json
import random

import pandas
import pytest

import scrapeqc
from scrapeqc.reading import json_stream, lines
from tests.engine.reading.packing import write_parquet

ODD_ELEMENTS = [
    *("7", "null", '[{"id": 1}]', "{}", '{"late": 1}', '{"id": 1, "id": 2}', '{"id": NaN}'),
    *('{"id": "a\tb"}', r'{"id": "\ud83d"}', r'{"id": "},{\"id\": 1"}', '{"id": 1e999}'),
    *('{"id": 1, "parts": [{"id": 2}, {"id": 3}]}', '{"id": "é\u2028"}', '{"id": 1.50}'),
    *('{"id":\t[1,\r\n2]}', '{"id": "a\nb"}', r'{"id": "a\nb"}', '"{}"'),
]


def outcome(path, **options):
    profile = scrapeqc.profile(path, **options)
    return profile.metrics, sorted(profile.notes), profile.damage


def random_array(chance):
    indent = chance.choice([None, 1])
    elements = [
        json.dumps({"id": n, "shop": {"zip": f"A{n % 7}"}}, indent=indent) for n in range(80)
    ]
    for odd in chance.sample(ODD_ELEMENTS, 3):
        elements.insert(chance.randrange(10, 80), odd)
    return "[" + chance.choice([",", ",\n", "\r\n, "]).join(elements) + "]"


@pytest.mark.parametrize("seed", range(12))
def test_plain_stretches_change_nothing(tmp_path, monkeypatch, seed):
    chance, path = random.Random(seed), tmp_path / "run.json"
    form, records_at = chance.choice(
        [("{}", None), ("{}{}", None), ('{{"data":{}}}', None), ('[{{"s":{}}},{{"s":{}}}]', "*.s")]
    )
    path.write_text(form.format(random_array(chance), random_array(chance)), "utf-8")
    monkeypatch.setattr(json_stream, "_PLAIN_AT_ONCE", 0)
    metrics, *rest = outcome(path, records_at=records_at)
    monkeypatch.setattr(json_stream, "_PLAIN_AT_ONCE", chance.choice([150, 700]))
    monkeypatch.setattr(json_stream, "_CHUNK", 1000)
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    assert outcome(path, records_at=records_at) == (pytest.approx(metrics), *rest)


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        ('{"id": 1,, "a": 2}', r"run.json, line 20002: not valid JSON"),
        ('{"id":' + "[" * 40 + "]" * 40 + "}", r"run.json, record 20001: .* nested deeper"),
    ],
)
def test_a_late_fault_is_located(measure, late, cause):
    sound = ['{"id": 12345678}'] * 20_000
    with pytest.raises(scrapeqc.InputError, match=cause):
        measure("[\n" + ",\n".join([*sound, late, *sound]) + "]", "run.json")


@pytest.mark.parametrize("odd", ODD_ELEMENTS)
@pytest.mark.parametrize("space", ["", "\n", " \t\r\n"])
def test_plain_objects_are_the_next_elements_each_on_a_line(odd, space):
    elements = ['{"id": 0}', odd, '{"id": 2}', '{"id": 3}']
    text = "[" + f"{space},{space}".join(elements) + "]"
    stream = json_stream.JsonStream("run.json", io.StringIO(text, newline=""))
    next(stream.elements())
    found = list(map(json.loads, stream.plain_objects().splitlines()))
    assert found == list(map(json.loads, elements[: len(found)]))
    assert all(type(record) is dict for record in found)
    assert stream.line == 1 + text.count("\n", 0, text.rindex(elements[len(found)]))
    assert stream.value()[1] == elements[len(found)]


def test_an_array_among_crawlee_files_keeps_its_fields(tmp_path, any_size):
    (tmp_path / "000000001.json").write_text('[{"a":1,"b":2},{"a":2},{"a":3}]')
    assert scrapeqc.profile(tmp_path).metrics["b_cnt"] == 1


def test_error_rows_are_left_out_of_parquet_and_frames(tmp_path, any_size):
    select = """SELECT 'u' AS input, CASE WHEN range = 5 THEN 'dead_page' END AS error_code,
        nullif(range, 5) AS sku FROM range(9)"""
    frame = pandas.DataFrame({"input": "u", "error_code": None, "sku": range(9)}, dtype=object)
    frame.loc[5] = ["u", "dead_page", None]
    for source in (write_parquet(tmp_path / "run.parquet", select, []), frame):
        profile = scrapeqc.profile(source)
        assert (profile.rows, profile.notes) == (8, ["left out 1 Bright Data error row (row 6)"])


@pytest.mark.parametrize(
    ("first", "later", "fields"),
    [
        ([{"36": 1}], [{"S": 1}], ["sizes", "sizes.36", "sizes.S"]),
        ([{"A100": 1, "B100": 1, "C100": 1}], [{"A100": 1}] * 9, ["sizes"]),
    ],
)
def test_all_records_decide_whether_keys_are_data(measure, any_size, first, later, fields):
    records = [{"sizes": sizes} for sizes in (first * 3 + later * 3)]
    assert list(measure(json.dumps(records), "run.json").fields) == fields
    assert list(measure("\n".join(map(json.dumps, records))).fields) == fields


def test_an_indented_array_is_exported_without_its_indentation(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(json.dumps([{"id": n, "t": "a  b"} for n in range(20_000)], indent=4))
    lines = scrapeqc.export(path, tmp_path / "out.jsonl", "jsonl").read_text().splitlines()
    assert (len(lines), lines[1]) == (20_000, '{"id":1,"t":"a  b"}')
