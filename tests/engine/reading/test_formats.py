import gzip
import json
import marshal
import pickle
from datetime import date
from pathlib import Path

import pandas
import pytest
from django.utils.safestring import SafeString

import scrapeqc
from scrapeqc.cli import main
from scrapeqc.reading import limits
from scrapeqc.reading.sources import open_run
from tests.engine.reading.packing import PACKERS, write_parquet, write_xlsx, zipped

LINES = b"".join(b'{"a":%d}\n' % n for n in range(500))


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_archive_is_refused(measure, packer):
    with pytest.raises(scrapeqc.InputError, match=r"run.jsonl is (a )?cut.off"):
        measure(PACKERS[packer](LINES)[:-30])


def test_an_encrypted_zip_is_refused(measure):
    content = bytearray(zipped({"a.jsonl": LINES}))
    content[content.rindex(b"PK\1\2") + 8] |= 1
    with pytest.raises(scrapeqc.InputError, match="encrypted"):
        measure(bytes(content))


def test_a_zip_skips_clutter_and_writes_nothing_outside(measure, tmp_path):
    outside = tmp_path / "outside.jsonl"
    profile = measure(zipped({str(outside): LINES, "../b.jsonl": LINES, "__MACOSX/._a": b"\0"}))
    assert profile.rows == 1000
    assert "__MACOSX" in profile.notes[0]
    assert not outside.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps({"a": 1}), "pickle"),
        (marshal.dumps({"a": 1}), "marshal"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        (bytes(range(256)), "binary"),
        (b"PAR1\x15\0\0", "Parquet file"),
        (zipped({"xl/workbook.xml": ""}), "corrupt xlsx"),
    ],
)
def test_other_binary_files_are_refused_by_name(measure, content, cause):
    with pytest.raises(scrapeqc.InputError, match=cause):
        measure(content)


@pytest.mark.parametrize(
    "limit", ["RUN_BYTES", "UNPACKED_BYTES", "FILES", "ARCHIVE_MEMBERS", "ARCHIVE_NESTING"]
)
def test_a_refusal_names_the_limit(measure, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(scrapeqc.InputError, match="the limit of 0"):
        measure(zipped({"a.jsonl": LINES}))


@pytest.mark.parametrize("packer", ["gzip", "zip"])
def test_a_bomb_is_refused_by_its_ratio(measure, monkeypatch, packer):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1000)
    with pytest.raises(scrapeqc.InputError, match="500 times"):
        measure(PACKERS[packer](b" " * 2**22))


def test_parquet_keeps_digits_dates_and_names(tmp_path):
    path = write_parquet(
        tmp_path / "a.parquet",
        """SELECT (91000000000000000000 + range)::DECIMAL(20) AS id, 0.5::DECIMAL(1,1) AS d,
        0.1::FLOAT AS f, DATE '2027-01-02' AS day, TIMESTAMPTZ '2027-01-02 03:00:00Z' AS "at",
        1 AS sku, 2 AS SKX, [{'sku': 3, 'SKX': 4}] AS o FROM range(2)""",
    )
    odd = tmp_path / "k=v" / "it's [a]*?.parquet"
    odd.parent.mkdir()
    odd.write_bytes(path.read_bytes().replace(b"SKX", b"SKU"))
    with open_run(odd) as run:
        record = json.loads(run.parts[0].path.read_text().splitlines()[1])
    assert record == {"id": 91000000000000000001, "d": 0.5, "f": 0.1, "day": "2027-01-02"} | {
        "at": "2027-01-02T03:00:00+00:00",
        "sku": 1,
        "SKU": 2,
        "o": [{"sku": 3, "SKU": 4}],
    }


def test_one_filled_sheet_is_like_its_clean_csv(tmp_path, measure):
    rows = [["Prices"], [], ["sku", "day", "n"], ["007", date(2027, 1, 2), 1.5], [], ["7"]]
    clean = measure("sku,day,n\n007,2027-01-02,1.5\n7,,\n", "run.csv")
    assert scrapeqc.profile(write_xlsx(tmp_path / "a.xlsx", one=rows)).metrics == clean.metrics


def test_several_sheets_are_tables(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", a=[["x"], [1]], b=[["y"], [1], [2]])
    assert {table.name: table.rows for table in scrapeqc.profile(path).tables} == {"a": 1, "b": 2}


def test_a_data_frame_keeps_each_type_and_torn_text(any_size):
    columns = {"Int64": [2**60 + 1, None], "float32": [0.1, None], "Float64": [0.1, float("inf")]}
    columns |= {"boolean": [True, None], "category": ["a", None], "object": ["\ud83d", None]}
    frame = pandas.DataFrame({n: pandas.Series(v * 3, dtype=n) for n, v in columns.items()})
    frame["marked"] = pandas.Series([SafeString("b"), None] * 3, dtype=object)
    profile = scrapeqc.profile(frame)
    assert {name: field.common for name, field in profile.fields.items()} == {
        "Int64": {"1152921504606846977": 3},
        "float32": {"0.1": 3},
        "Float64": {"0.1": 3},
        "boolean": {"true": 3},
        "category": {"a": 3},
        "object": {"\ufffd": 3},
        "marked": {"b": 3},
    }


def test_a_data_frame_has_empty_values_and_odd_columns():
    rows = [[1.5, pandas.Timestamp("2027-01-02"), 10**20], [float("nan"), pandas.NaT, pandas.NA]]
    profile = scrapeqc.profile(pandas.DataFrame(rows, columns=[0, "a", "a"]))
    assert {n: f.filled for n, f in profile.fields.items()} == {"0": 1, "a": 1, "a_2": 1}


@pytest.mark.parametrize(
    ("name", "sound", "torn"),
    [
        ("{:09}.json", '{"a":[{"b":1}]}', '{"a'),
        ("{}.jsonl", '{"a":1}', "{"),
        ("{}.csv", "a,b\n1,2\n", "3"),
    ],
)
def test_small_files_are_one_part_and_damage_names_its_file(tmp_path, name, sound, torn):
    for number in range(1, 40):
        (tmp_path / name.format(number)).write_text(sound)
    broken = torn if "09" in name else f"{sound.strip()}\n{torn}"
    (tmp_path / name.format(17)).write_text(broken)
    (tmp_path / "__metadata__.json").write_text('{"item_count":29}')
    with open_run(tmp_path) as run:
        assert len(run.parts) == 1
    profile = scrapeqc.profile(tmp_path)
    assert profile.rows == (38 if "09" in name else 39)
    assert [name.format(17) in damage.message for damage in profile.damage] == [True]


def test_an_unreadable_file_among_many_is_named(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.json").write_text("<html>" if number == 7 else '[{"a":1}]')
    with pytest.raises(scrapeqc.InputError, match=r"/7\.json is an HTML"):
        scrapeqc.profile(tmp_path)


def test_the_command_line_names_tables_unless_the_file_exists(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a=b").write_bytes(gzip.compress(LINES))
    assert main(["check", "a=b", "shops=a=b", "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)["metrics"]
    assert (metrics["a_cnt"], metrics["shops/a_cnt"]) == (500, 500)
