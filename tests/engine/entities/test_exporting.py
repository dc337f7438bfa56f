import json

import pytest

import scrapeqc
from scrapeqc.cli import main
from scrapeqc.entities.model import Resolution

RESOLUTION = Resolution(entities=[1, 2, 1])


@pytest.fixture
def firms(tmp_path):
    path = tmp_path / "firms.csv"
    path.write_text("Entity_ID,name,city\na,Alder,\nb,Birch,York\na,Alder Ltd,Leeds\n")
    return path


def read(path):
    scrapeqc.export(path, path.with_name("read.jsonl"), "jsonl")
    return [json.loads(line) for line in path.with_name("read.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("format", scrapeqc.EXPORT_FORMATS)
@pytest.mark.parametrize(
    ("one_per_entity", "expected"),
    [
        (False, [(1, "a", "Alder"), (2, "b", "Birch"), (1, "a", "Alder Ltd")]),
        (True, [(2, "b", "Birch"), (1, "a", "Alder Ltd")]),
    ],
)
def test_ids_stand_beside_a_column_of_the_same_name(firms, format, one_per_entity, expected):
    target = firms.with_name(f"out.{format}")
    scrapeqc.export_entities(firms, RESOLUTION, target, format, one_per_entity=one_per_entity)
    assert [(r["entity_id (2)"], r["Entity_ID"], r["name"]) for r in read(target)] == expected


@pytest.mark.parametrize("entities", [[1, 2], [1, 2, 3, 4]])
def test_the_resolution_of_another_table_is_refused(firms, entities):
    target = firms.with_name("out.csv")
    with pytest.raises(scrapeqc.InputError, match="not the table"):
        scrapeqc.export_entities(firms, Resolution(entities=entities), target, "csv")
    assert not target.exists()


def test_the_command_prints_json_and_writes_one_record_per_entity(firms, capsys):
    output = firms.with_name("out.CSV")
    options = ["--entity", "Entity_ID", "--output", str(output), "--one-per-entity", "--json"]
    assert main(["resolve", str(firms), *options]) == 0
    assert json.loads(capsys.readouterr().out)["entities"] == [1, 2, 1]
    assert len(read(output)) == 2


def test_the_command_describes_the_groups(firms, capsys):
    assert main(["resolve", str(firms), "--entity", "Entity_ID"]) == 0
    assert "3 records, 2 entities" in capsys.readouterr().out


def test_the_command_refuses_a_bad_output(firms, capsys):
    for options, cause in [
        (["--output", str(firms)], "one of the run's files"),
        (["--output", "out.txt"], "cannot export as 'txt'"),
        (["--one-per-entity"], "needs --output"),
    ]:
        assert main(["resolve", str(firms), *options]) == 2
        assert cause in capsys.readouterr().err
