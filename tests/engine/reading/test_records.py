import json

import pytest

from scrapeqc.reading.records import read_json_lines, read_records, to_json
from scrapeqc.reading.sources import open_run

pytestmark = pytest.mark.usefixtures("any_size")


@pytest.fixture
def read(tmp_path):
    def records_of(files, rows=None):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        with open_run([tmp_path / name for name in files]) as run:
            return [(row, to_json(record)) for row, record in read_records(run.tables[0], rows)]

    return records_of


def test_json_numbers_keep_every_digit(read):
    line = '{"id":12345678901234567890123,"p":0.12345678901234567890,"in":[{"e":1e5}]}'
    assert read({"a.jsonl": f'{line}\n{{"p":NaN}}'}) == [(0, line), (1, '{"p":null}')]


def test_csv_cells_get_the_types_that_the_profile_gave_them(read):
    text = "zip,id,ok,phone,note\n01234,12345678901234567890,TRUE,+4412,\n1234,2.50,x,5,=1+1\n"
    assert [record for _, record in read({"a.csv": text})] == [
        '{"zip":"01234","id":12345678901234567890,"ok":true,"phone":"+4412","note":null}',
        '{"zip":"1234","id":2.50,"ok":"x","phone":5,"note":"=1+1"}',
    ]


@pytest.mark.parametrize("rows", [None, [], [0], [3, 9, 4], [5, 6, 99], list(range(2, 6000))])
def test_rows_count_sound_records_across_files(read, rows):
    files = {
        "a.jsonl": '{"n":0}\n{"n":1}\n{"n":2}\n{"n":\n7\n{"n":3}\n{"n":4}\n',
        "b.csv": "n,m\n5,\n6,\n7,\n,\nn,m\n8,\n9,\n",
    }
    found = [(row, json.loads(record)["n"]) for row, record in read(files, rows)]
    assert found == [(n, n) for n in range(10) if rows is None or n in rows]


def test_json_lines_are_the_records_as_compact_json(tmp_path):
    odd = ['{"a": -0, "b": [1.10, 1E5]}', '{"a": NaN}', '{"a": "\\u00e9\\/", "a": [1,]}']
    (tmp_path / "a.jsonl").write_text("\n".join(['{"a": 1}'] * 3 + odd))
    # More cells than come at once, so that a batch ends in mid-record.
    cells = "".join(f'{n},"é,""{n}",{"x" * (n % 1000 == 1) * 900}\n' for n in range(45_000))
    (tmp_path / "b.csv").write_text(f"A title\n\na,b,c\n{cells}")
    with open_run([tmp_path / "a.jsonl", tmp_path / "b.csv"]) as run:
        lines = [line.decode() for own in read_json_lines(run.tables[0]) for line in own]
        assert lines == [to_json(record) + "\n" for _, record in read_records(run.tables[0])]
    assert lines[3] == '{"a":-0,"b":[1.10,1E5]}\n'
    assert [json.loads(line)["b"] for line in lines[-45_000:]] == [f'é,"{n}' for n in range(45_000)]
