"""A survey gives the same whether ordinary lines pass in bulk or one by one."""

import csv
import json
import random

import pytest

import scrapeqc
from scrapeqc.reading import csv_copy, csv_part, lines
from scrapeqc.reading.lines import LineReader

USUAL_CELLS = [
    ["x", "é z", "", "name", '"a, b; c"', '"two\r\nlines"', '"say ""hi"""', '""'],
    ["1", "20", "0", "-3", "", "7.5", '"8"'],
    ['"1,5"', '"1.234,5"', "12", '"0,25"', ""],
    ['"1,234.5"', "1\xa0000", "3.5", "\u22122"],
    [""],
]
ODD_CELLS = [
    *("007", '"-01"', " 5", "  5", "5 ", " ", "\xa0", ' "q"', '"q" ', '5" tall', '"a"b', "NaN"),
    *("\x1f", '"\x1f"', "a\0b", "\udcff", "\ufeffx", '"\r"', '"\n\n"', "1.2.3", "Total", '" x"'),
]
ODD_JSON = [
    *("", " ", "{}", "[1]", "null", '{"a": 1', '{"a": 1}{"a": 2}', '{"a":\n{}}', '{"a": {}\n}'),
    *('{"a": 1, "a": 2}', '{"o": {"k": 1, "k": 2}}', '{"a": "\\u003a", "a": 1}', '{"a": NaN}'),
    *('{"a": "\\ud83d"}', '{"a": "\t"}', '{"a": "\udcff"}', '\ufeff{"a": 1}', '{"a": 1},'),
    *('{"new": 1}', '{"a": {"new": 1}}', '{"a": [{"new": 1}]}', '{"a": [[1]]}', '{"q\\"": 1}'),
    *('{"o": {"new": [{"z": 1}]}}', '{"a": 1e999}', '{"\\u0061": 5}', '{"a":' + "9" * 30 + "}"),
    *('{"input": {"u": 1}, "error_code": "dead"}', '{"o":' * 40 + "1" + "}" * 40),
    *(
        '{"a": -NaN}',
        '{"a": NaN5}',
        "{NaN: 1}",
        '{"a": [NaN]}',
        '{"o": {"\\\\": NaN, "\\"NaN": NaN}}',
    ),
    '{"robot_id": 1, "run_id": 2, "data": {"a": 1}}',
]


def random_csv(chance):
    separator, width = chance.choice(",;\t"), chance.randint(2, 4)
    header = [chance.choice([name, name, name, ""]) for name in ["name", "b", "c", "d"][:width]]
    usual = chance.choices(USUAL_CELLS, [3, 3, 1, 1, 1], k=width)
    rows = [[chance.choice(own) for own in usual] for _ in range(200)]
    for row in chance.sample(rows, 4):
        row[chance.randrange(width)] = chance.choice(ODD_CELLS)
    odd_rows = [[], [], [""] * width, header, header[::-1], ["1"], ["1"] * 5, ["1"] * width + [""]]
    for odd in chance.choices(odd_rows, k=3):
        rows.insert(chance.randrange(50, 200), odd)
    ending = chance.choices(["\n", "\r\n", "\r", "\r\r\n"], k=chance.choice([1, 1, 2]))
    text = "".join(separator.join(row) + chance.choice(ending) for row in [header, *rows])
    return "run.csv", text[: chance.choice([None, -1, -4])]


def random_json_lines(chance):
    usual = [
        {"a": 1.5, "t": "x: é"},
        {"t": None, "a": [1, "b"]},
        {"o": {"k": 1}},
        {"o": [{"k": 2}]},
    ]
    records = chance.choices(usual[: chance.choice([2, 4])], k=200)
    texts = [json.dumps(record, ensure_ascii=chance.random() < 0.5) for record in records]
    for odd in chance.choices(ODD_JSON, k=5):
        texts.insert(chance.randrange(30, 200), odd)
    return "run.jsonl", chance.choice(["\n", "\r\n"]).join(texts)


def outcome(path):
    try:
        profile = scrapeqc.profile(path)
    except scrapeqc.InputError as error:
        return str(error)
    sample = profile.tables[0].sample
    return list(profile.metrics.items()), profile.notes, profile.damage, sample.texts


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("generate", [random_csv, random_json_lines])
def test_bulk_equals_one_by_one(tmp_path, monkeypatch, generate, seed):
    chance = random.Random(seed)
    name, text = generate(chance)
    (path := tmp_path / name).write_bytes(text.encode(errors="surrogateescape"))
    monkeypatch.setattr(lines, "BLOCK_BYTES", chance.choice([16, 100, 400]))
    in_bulk = outcome(path)
    monkeypatch.setattr(LineReader, "offer", lambda reader, take: None)
    assert in_bulk == outcome(path)


@pytest.mark.parametrize("block_bytes", range(1, 9))
def test_blocks_never_split_a_line_or_its_ending(tmp_path, monkeypatch, block_bytes):
    expected = ["a\r\n", "\r", "bcdefghijk\r", "\r\n", "é\n", "\n", "z"]
    (path := tmp_path / "run.csv").write_bytes("".join(expected).encode())
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    assert list(LineReader("run.csv", path)) == list(enumerate(expected, 1))


def test_totals_are_named_by_their_line_after_rows_in_bulk(measure):
    text = "Stock\nname,n\n" + '"two\nlines",1\n\n' * 40_000 + "Total,40000\n\n"
    profile = measure(text, "run.csv")
    assert profile.rows == 40_000
    assert "line 120003 is a row of totals, and was skipped" in profile.notes


def test_a_header_is_repeated_below_an_index_with_no_name(measure):
    text = ",name\n" + "".join(f"{n},a long name\n" for n in range(30_000))
    profile = measure(text * 2, "run.csv")
    assert (profile.rows, profile.metrics["column_1_dist"]) == (60_000, 30_000)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("above", ["", "\n"], ids=["clean", "tidied"])
def test_cells_whose_lines_look_like_rows_stay_whole(tmp_path, monkeypatch, above, seed):
    """DuckDB's threads each start at a buffer, and may take a line in a cell for a row."""
    chance, path = random.Random(seed), tmp_path / "run.csv"
    monkeypatch.setattr(lines, "HEAD_BYTES", 0)
    monkeypatch.setattr(csv_copy, "BLOCK_BYTES", 500)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 500)
    monkeypatch.setattr(csv_part, "_BUFFER_BYTES", chance.randint(4000, 9000))
    width = chance.choice([1, 3])
    texts = [f"Review {n}" if n < 20 else f"\nReview {n}\nWorks well\n" for n in range(3000)]
    rows = [[text, "b", "c"][:width] for text in [*texts, "The end"]]
    with path.open("w", newline="") as file:
        file.write(above)
        csv.writer(file).writerows([["text", "other", "last"][:width], *rows])
    expected = [row[0].strip() for row in rows]
    metrics = scrapeqc.profile(path).metrics
    assert metrics["rows"] == metrics["text_dist"] == len(rows)
    assert [record["text"] for _, record in scrapeqc.records(path)] == expected
    some = sorted(chance.sample(range(len(rows)), 5))
    found = [(row, record["text"]) for row, record in scrapeqc.records(path, rows=some)]
    assert found == [(row, expected[row]) for row in some]
    exported = scrapeqc.export(path, tmp_path / "out.jsonl", "jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in exported] == expected


def test_no_row_is_lost_where_the_last_buffer_would_split_a_line_break(measure):
    row, header = b'"Review\nWorks, well\nok",b,c\r\n', b"text,b,"
    header += b"c" * ((csv_part._BUFFER_BYTES - 1 - len(header)) % len(row)) + b"\r\n"
    count = csv_part._BUFFER_BYTES // len(row) + 1000
    content = header + row * count + b"end,b,c\r\n"
    assert content[csv_part._BUFFER_BYTES - 1 :].startswith(b"\r\n")
    assert measure(content, "run.csv").rows == count + 1


def test_a_rule_sees_a_column_as_the_late_commas_of_another_make_it(tmp_path):
    path = tmp_path / "run.csv"
    path.write_text("n;p;t\n" + "7;1.500;120\n" * 30_000 + "7;1.500;12,5\n" * 5)
    rules = {"rules": [{"rule": "custom", "field": "p", "max": 100}]}
    [test] = scrapeqc.validate(path, rules)
    assert (scrapeqc.profile(path).metrics["p_avg"], test.failed) == (1500, 30_005)


def test_a_byte_order_mark_may_be_doubled(measure):
    assert list(measure('\ufeff\ufeff"id","a"\r\n1,2\r\n', "run.csv").fields) == ["id", "a"]
