import json
from pathlib import Path

import pytest

from scrapeqc.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def thresholds(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("cli") / "thresholds.json")
    assert main(["train", *map(str, sorted(EXAMPLES.glob("good/*"))), "--output", path]) == 0
    return path


def test_a_good_run_exits_0(thresholds, capsys):
    assert main(["check", str(EXAMPLES / "next.jsonl"), "--thresholds", thresholds]) == 0
    assert capsys.readouterr().out.startswith("OK: ")


def test_a_broken_run_exits_1_and_says_why(thresholds, capsys):
    arguments = ["check", str(EXAMPLES / "broken.jsonl"), "--thresholds", thresholds, "--json"]
    assert main(arguments) == 1
    result = json.loads(capsys.readouterr().out)
    assert set(result) == {"status", "metrics", "findings", "tests", "notes"}
    assert result["status"] == "QC_FAIL"
    assert result["findings"][0]["message"].startswith("price is empty in")


def test_a_run_without_thresholds_is_shown_as_not_checked(capsys):
    assert main(["check", str(EXAMPLES / "next.jsonl")]) == 0
    assert "not checked" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "nowhere.csv"], "nowhere.csv: No such file"),
        (["check", "run.json"], "run.json is cut off"),
        (["check", "run.json", "--thresholds", "run.json"], "not a ScrapeQC thresholds file"),
        (["check", "run.json", "--thresholds", "gone.json"], "gone.json: No such file"),
        (["train", "run.json", "--output", "run.json"], "would overwrite"),
    ],
)
def test_unreadable_input_exits_2_with_the_cause(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("run.json").write_text('[{"a":1},{"a":')
    assert main(arguments) == 2
    output = capsys.readouterr()
    assert cause in output.err
    assert output.out == ""
