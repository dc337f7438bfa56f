"""An odd line among ordinary ones, which are read in stretches."""

import json

import pytest

import scrapeqc
from scrapeqc.reading import lanes

ORDINARY = [json.dumps({"url": f"https://shop.example/{n}", "a": n}) for n in range(1500)]


def profile_with(tmp_path, line):
    path = tmp_path / "run.jsonl"
    path.write_text("\n".join([*ORDINARY[:1200], line, *ORDINARY[1200:]]))
    return scrapeqc.profile(path)


@pytest.mark.parametrize(
    "line",
    [
        '{"a": 1, "a": 2}',
        '{"b": [{"c": 1, "\\u0063" : 2}]}',
        # The escape gives back the colon that the first key takes with it.
        '{"url": 1, "url": "\\u003A"}',
    ],
)
def test_a_key_that_is_given_twice_is_noticed(tmp_path, line):
    profile = profile_with(tmp_path, line)
    assert profile.notes == ["an object gives one key twice; the last value was read"]
    assert profile.rows == 1501


def test_a_torn_line_is_named(tmp_path):
    profile = profile_with(tmp_path, '{"url": "https://sh')
    assert profile.damage[0].message.endswith("not valid JSON (line 1201)")
    assert profile.rows == 1500


def test_a_record_that_is_too_deep_is_named(tmp_path):
    with pytest.raises(scrapeqc.InputError, match="line 1201: a record is nested deeper"):
        profile_with(tmp_path, '{"a":' * 40 + "1" + "}" * 40)


@pytest.mark.parametrize("key", ["late", "URL", "", "it's", "a\0", "c0"])
def test_a_surveyed_file_measures_the_same_in_lanes(tmp_path, monkeypatch, key):
    line = json.dumps({key: "x"})
    expected = profile_with(tmp_path, line)
    monkeypatch.setattr(lanes, "LEAST_BYTES_FOR_A_FIELD", 0)
    assert profile_with(tmp_path, line).metrics == pytest.approx(expected.metrics)
    assert [field.filled for field in expected.fields.values()] == [1500, 1500, 1]


@pytest.mark.parametrize(
    ("escapes", "is_mended"),
    [
        (r"\ud83d\ude00", False),
        (r"\\ud83d", False),
        (r"\ud83d", True),
        (r"\ude00", True),
        (r"\ude00\ud83d", True),
        (r"\ud83d\ud83d", True),
        (r"\ud83d\u0041", True),
        (r"\\ud83d\ude00", True),
    ],
)
def test_only_half_a_surrogate_pair_has_its_line_rewritten(tmp_path, escapes, is_mended):
    path = tmp_path / "run.jsonl"
    path.write_text(f'{{"t": "{escapes}", "p": 1.50}}\n')
    scrapeqc.export(path, tmp_path / "out.jsonl", "jsonl")
    assert ("1.50" not in (tmp_path / "out.jsonl").read_text()) == is_mended
    assert bool(scrapeqc.profile(path).notes) == is_mended
