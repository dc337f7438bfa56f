import csv
import json
import zipfile
from decimal import Decimal
from random import Random

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

import scrapeqc
from scrapeqc.cli import main
from scrapeqc.exporting import blocks, deflating, json_blocks, opening, xlsx
from scrapeqc.reading import lines

FORMATS = scrapeqc.EXPORT_FORMATS


def exported(folder, content, format, name="run.jsonl", **options):
    if not isinstance(content, str):
        content = "".join(json.dumps(record) + "\n" for record in content)
    (folder / name).write_text(content)
    return scrapeqc.export(folder / name, folder / f"out.{format}", format, **options)


def read_back(path):
    """The header and the rows, as another program reads them."""
    if path.suffix == ".csv":
        with path.open(newline="") as file:
            return list(csv.reader(file))
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.values
        return [[unescape(v) if isinstance(v, str) else v for v in row] for row in rows]
    if path.suffix == ".parquet":
        with duckdb.connect() as connection:
            table = connection.read_parquet(str(path))
            return [table.columns, *map(list, table.fetchall())]
    records = [json.loads(line, parse_float=Decimal) for line in path.read_bytes().splitlines()]
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name) for name in names] for record in records)]


def texts(path):
    return [["" if v is None else str(v) for v in row] for row in read_back(path)]


@pytest.mark.parametrize("format", FORMATS)
def test_a_late_key_gets_its_own_column(tmp_path, monkeypatch, format):
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(lines, "HEAD_LINES", 2)
    path = exported(tmp_path, [{"a": 1}] * 5 + [{"z": 9, "a": 2}], format)
    assert texts(path) == [["a", "z"], *[["1", ""]] * 5, ["2", "9"]]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["run.jsonl", "run.csv"])
def test_every_digit_is_intact(tmp_path, format, name):
    header = ["id", "long", "zip", "exact"]
    row = ["9100000000000001", "12345678901234567891", "01234", "0.12345678901234567891"]
    content = {
        "run.csv": f"{','.join(header)}\n{','.join(row)}\n",
        "run.jsonl": '{{"id":{},"long":{},"zip":"{}","exact":{}}}\n'.format(*row),
    }
    assert texts(exported(tmp_path, content[name], format, name)) == [header, row]


def test_json_lines_come_out_as_strict_json(tmp_path):
    path = exported(tmp_path, '{"p":1.10}\n\n{"p":NaN}\n', "jsonl")
    assert path.read_text() == '{"p":1.10}\n{"p":null}\n'


def test_csv_holds_no_formula_and_keeps_negative_numbers(tmp_path):
    values = ["=1+1", " =1", "+1", "-1+1", "@A1", "\tx", "'=1", -5, "-2.5", "<script>"]
    rows = read_back(exported(tmp_path, [{"=1+1": value} for value in values], "csv"))
    escaped = ["'" + value for value in ["=1+1", *values[:7]]]
    assert [cell for (cell,) in rows] == [*escaped, "-5", "-2.5", "<script>"]


def test_xlsx_holds_no_formula_and_keeps_negative_numbers(tmp_path):
    path = exported(tmp_path, [{"=1+1": value} for value in ["=1+1", "<script>", -5]], "xlsx")
    cells = [(cell.value, cell.data_type) for (cell,) in openpyxl.load_workbook(path).active]
    assert cells == [("=1+1", "s"), ("=1+1", "s"), ("<script>", "s"), (-5, "n")]


def test_xlsx_loses_nothing_at_its_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 3)
    long = "😀" * 20_000
    path = exported(tmp_path, [{"t": t} for t in ["a\0b", "_x0041_", long]], "xlsx")
    book = {sheet.title: list(sheet.values)[1:] for sheet in openpyxl.load_workbook(path)}
    assert [unescape(text) for (text,) in book["Records"]] == ["a\0b", "_x0041_"]
    assert book["Records (2)"][0][0].endswith("[whole in the sheet Long text, number 1]")
    assert "".join(text for _, text in book["Long text"]) == long


def test_objects_become_columns_and_lists_stay_json(tmp_path):
    records = [{"s": {"n": "A"}, "o": [{"p": 1.5}], "s.n": 1}, {"s": "none"}]
    assert read_back(exported(tmp_path, records, "csv")) == [
        ["s", "s.n", "o", '"s.n"'],
        ["", "A", '[{"p":1.5}]', "1"],
        ["none", "", "", ""],
    ]
    assert scrapeqc.flatten(records[0]) == {"s.n": "A", "o": '[{"p":1.5}]', '"s.n"': "1"}


def test_parquet_keeps_types_and_names_that_differ_in_case(tmp_path):
    path = exported(tmp_path, [{"sku": 1, "SKU": "1", "p": -0.5, "b": True}], "parquet")
    assert read_back(path) == [["sku", "SKU (2)", "p", "b"], [1, "1", -0.5, True]]


@pytest.mark.parametrize("format", FORMATS)
def test_chosen_rows_are_exported_alone(tmp_path, format):
    records = [{"a": 1}, {"a": 2}, {"a": 3}]
    assert texts(exported(tmp_path, records, format, rows=[2, 0])) == [["a"], ["1"], ["3"]]
    assert texts(exported(tmp_path, records, format, rows=[]))[1:] == []
    assert texts(exported(tmp_path, "", format))[1:] == []


def test_several_tables_become_sheets_or_a_zip(tmp_path):
    run = exported(tmp_path, [{"a": 1}], "jsonl")
    source = {"shops": run, "a/b": run}
    book = openpyxl.load_workbook(scrapeqc.export(source, tmp_path / "all.xlsx", "xlsx"))
    assert book.sheetnames == ["shops", "a_b"]
    path = scrapeqc.export(source, tmp_path / "all.csv", "csv")
    assert (path.name, zipfile.ZipFile(path).namelist()) == ("all.zip", ["shops.csv", "a_b.csv"])
    assert list(scrapeqc.records(source, table="a/b")) == [(0, {"a": "1"})]
    with pytest.raises(scrapeqc.InputError, match="no table shop; the run has shops and a/b"):
        scrapeqc.export(source, tmp_path / "all.csv", "csv", table="shop")


def test_the_command_exports_but_never_over_its_input(tmp_path):
    run = str(exported(tmp_path, [{"a": 1}], "jsonl"))
    assert main(["export", run, "--output", str(tmp_path / "a.xlsx")]) == 0
    assert scrapeqc.profile(tmp_path / "a.xlsx").metrics == scrapeqc.profile(run).metrics
    assert main(["export", run, "--output", run]) == 2
    assert main(["export", run, "--output", str(tmp_path / "a.pdf")]) == 2


values = (
    st.none()
    | st.booleans()
    | st.integers(-(10**25), 10**25)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=6)
    | st.text("=-+@' \r\n\",01", max_size=4)
)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), values, values), min_size=1, max_size=6))
def test_every_export_reads_back(tmp_path_factory, format, rows):
    records = [dict(zip("nab", row, strict=True)) for row in rows]
    header, *found = read_back(exported(tmp_path_factory.mktemp("export"), records, format))
    assert header == list("nab")
    for row, found_row in zip(rows, found, strict=True):
        for value, cell in zip(row, found_row, strict=True):
            if value is None or value == "":
                assert cell in (None, "")
            elif isinstance(value, bool):
                assert str(cell).lower() == str(value).lower()
            elif isinstance(value, str):
                assert cell == value or (format == "csv" and cell == "'" + value)
            else:
                assert Decimal(str(cell)) == Decimal(str(value))


TOKENS = [
    ["1", "-0", "1.10", "123456789012", "null"],
    ["1e5", "12345678901234567891", "0.5", "NaN"],
    ["true", "false", "null"],
    ['"a"', '"caf\\u00e9"', '"null"', '"a,b"', '"\\",\\""', '""', "null"],
    ['"=1"', '" @a"', '"-1"', '"<&>"', '"a\\nb"', '"[{"'],
    ["[]", "[1.50, -0]", '[{"p": "\\u00e9"}]', "[[1],]"],
]


def messy_object(chance, columns):
    pairs = [
        f"{json.dumps(key)}: "
        + (messy_object(chance, own) if type(own) is dict else chance.choice(own))
        for key, own in chance.sample(list(columns.items()), len(columns) - chance.randrange(2))
    ]
    return (
        chance.choice(chance.choice(TOKENS)) if chance.random() < 0.02 else f"{{{','.join(pairs)}}}"
    )


def messy_lines(seed):
    chance = Random(seed)
    inner = {key: chance.choice(TOKENS) for key in ("x", 'q"')}
    columns = dict(zip("abcdef", TOKENS, strict=True)) | {"g": {"y": TOKENS[0], "in": inner}}
    return "".join(messy_object(chance, columns) + "\n" for _ in range(80))


@pytest.mark.parametrize("seed", range(3))
def test_each_csv_cell_is_the_text_of_its_field(tmp_path, seed):
    header, *rows = read_back(exported(tmp_path, messy_lines(seed), "csv"))
    records = [scrapeqc.flatten(record) for _, record in scrapeqc.records(tmp_path / "run.jsonl")]
    guarded = {"=1": "'=1", " @a": "' @a"}
    for row, record in zip(rows, records, strict=True):
        cells = {name: cell for name, cell in zip(header, row, strict=True) if cell}
        assert cells == {name: guarded.get(text, text) for name, text in record.items() if text}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(2))
def test_an_export_does_not_depend_on_how_it_is_cut_up(tmp_path, monkeypatch, format, seed):
    whole = read_back(exported(tmp_path, messy_lines(seed), format))
    monkeypatch.setattr(blocks, "_MOST_BYTES", 150)
    monkeypatch.setattr(json_blocks, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(deflating, "_BYTES_AT_ONCE", 1000)
    monkeypatch.setattr(opening, "_MOST_KEYS_IN_A_STRUCT", 0)
    assert read_back(exported(tmp_path, messy_lines(seed), format)) == whole


def test_lines_that_grow_at_once_still_come_in_small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_MOST_BYTES", 1000)
    values = ["a"] * 50 + ["b" * 300] * 50
    columns = [column for _, (column,) in blocks.blocks(zip(values))]
    assert [text for column in columns for text in column.texts] == values
    assert max(len(column.json) for column in columns) <= 1000


def test_a_late_leading_zero_makes_text_of_earlier_files_too(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(lines, "HEAD_LINES", 2)
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, last in zip(paths, ["4", "05"], strict=True):
        path.write_text(f"n,zip\n1,1\n2,2\n3,3\n4,{last}\n5,6\n")
    path = scrapeqc.export(paths, tmp_path / "out.jsonl", "jsonl")
    assert [zip_code for _, zip_code in read_back(path)[1:]] == [*"12346123", "05", "6"]


@pytest.mark.parametrize(("limit", "version"), [(zipfile.ZIP64_LIMIT, 20), (5000, 45)])
def test_xlsx_uses_zip64_only_where_it_must(tmp_path, monkeypatch, limit, version):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)
    path = exported(tmp_path, [{"a": n} for n in range(300)], "xlsx")
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        assert archive.getinfo("xl/worksheets/sheet1.xml").extract_version == version
    assert len(read_back(path)) == 301


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("start", "late"), [("\ufeff", "null"), ("", "nan"), ("", "-Inf")])
def test_what_the_scan_of_a_large_file_forgives_is_exported(tmp_path, format, start, late):
    content = start + f'{{"n":"{"x" * 100}","p":2}}\n' * 3000 + f'{{"n":"nan","p":{late}}}\n'
    found = texts(exported(tmp_path, content, format))
    assert (len(found), found[0], found[-1]) == (3002, ["n", "p"], ["nan", ""])
