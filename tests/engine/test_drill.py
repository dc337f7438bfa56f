import csv
import json
from random import Random

import pytest

import scrapeqc
from scrapeqc.cli import main
from scrapeqc.drill.breaking import aim, write_broken
from scrapeqc.drill.copies import Column, copy_table
from scrapeqc.drill.editing import editing_values
from scrapeqc.drill.faults import FAULTS
from scrapeqc.reading.records import encode
from scrapeqc.reading.sources import open_run

PRODUCTS = [
    {
        "url": f"https://shop.example/{n}",
        "title": f"Café table, model number {n}",
        "price": n % 37 + 10.5,
        "added": f"2026-01-{n % 28 + 1:02}",
        "sold": n % 5 == 0,
    }
    for n in range(200)
]
NESTED = [{"item": p, "offers": [{"fee": n + 1}, {"fee": 2}]} for n, p in enumerate(PRODUCTS)]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def trained_on(source):
    return scrapeqc.train([scrapeqc.profile(source)] * 8)


def copy_of(path):
    with open_run(path) as run:
        return copy_table(run.tables[0], path.with_name("copy.jsonl"))


@pytest.fixture(scope="module")
def nested_copy(tmp_path_factory):
    return copy_of(write(tmp_path_factory.mktemp("drill") / "run.jsonl", NESTED))


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.slug)
def test_a_fault_changes_its_share_of_nested_records_the_same_way_each_time(
    fault, nested_copy, tmp_path
):
    for name in ("one", "other"):
        chance = Random(1)
        write_broken(fault, aim(fault, [nested_copy], chance), 0.25, chance, tmp_path / name)
    good = nested_copy.path.read_text().splitlines()
    broken = (tmp_path / "one").read_text().splitlines()
    changed = abs(len(broken) - len(good)) or sum(map(str.__ne__, good, broken))
    assert 40 <= changed <= 50
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()


@pytest.mark.parametrize("key", ["p", ":", 'a"p', "é.*"])
def test_editing_a_field_touches_nothing_that_looks_like_it(key):
    chance = Random(0)
    keys = ["p", ":", 'a"p', "é.*", "x,"]
    values = [1, -2.5, None, True, ":", ',"p":1', "a\\", "}", ["a,", 1], [], "{", {"p": 1}]
    change = editing_values(Column(key, (key,), set(), [], 0), lambda value: [value])
    for _ in range(300):
        records = [
            {own: chance.choice(values) for own in chance.sample(keys, chance.randrange(5))}
            for _ in range(2)
        ]
        changed = change([encode(record) + b"\n" for record in records])
        edited = [record | {key: [record[key]]} if key in record else record for record in records]
        assert changed == [encode(record) + b"\n" for record in edited]


def test_the_copy_of_a_csv_file_measures_like_the_original(tmp_path):
    path = tmp_path / "run.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, [*PRODUCTS[0], "zip", "id", "none"])
        writer.writeheader()
        writer.writerows(p | {"zip": f"{n:05}", "id": 10**20 + n} for n, p in enumerate(PRODUCTS))
    copied = scrapeqc.profile(copy_of(path).path)
    assert copied.metrics == pytest.approx(scrapeqc.profile(path).metrics)


def test_odd_values_do_not_stop_a_drill(tmp_path):
    path = tmp_path / "run.jsonl"
    line = '{"t":"a\\ud83d %d","p":NaN,"big":1e400,"long":123456789012345678901234567890,"{0}":1}\n'
    path.write_text("".join(line % n for n in range(30)))
    assert len(scrapeqc.fire_drill(path, trained_on(path)).attempts) >= 12


def test_a_drill_breaks_every_table_and_reports_progress(tmp_path):
    run = {
        "flat": write(tmp_path / "a.jsonl", PRODUCTS),
        "deep": write(tmp_path / "b.jsonl", NESTED),
    }
    steps = []
    drill = scrapeqc.fire_drill(run, trained_on(run), progress=lambda *step: steps.append(step))
    assert drill.already_failing == []
    assert drill.caught >= 12
    assert {a.field.partition("/")[0] for a in drill.attempts if a.field} == {"flat", "deep"}
    assert steps[-1] == (len(FAULTS), len(FAULTS))
    assert scrapeqc.Drill.from_json(drill.to_json()) == drill


def test_what_the_unbroken_run_fails_counts_for_no_fault(tmp_path):
    path = write(tmp_path / "run.jsonl", PRODUCTS)
    thresholds = trained_on(path)
    edits = {metric: scrapeqc.Edit(ignore=True) for metric in thresholds.bounds()}
    thresholds = thresholds.with_edits(edits | {"rows": scrapeqc.Edit(min=5000)})
    drill = scrapeqc.fire_drill(path, thresholds)
    assert len(drill.already_failing) == 1
    assert not any(a.caught for a in drill.attempts if a.fault in ("emptied", "stopped_early"))


def test_a_run_with_no_records_is_refused(tmp_path):
    thresholds = trained_on(write(tmp_path / "run.jsonl", PRODUCTS))
    with pytest.raises(scrapeqc.InputError, match="needs a run with records"):
        scrapeqc.fire_drill(write(tmp_path / "empty.jsonl", []), thresholds)


def test_the_command_lists_each_fault(tmp_path, capsys):
    path = write(tmp_path / "run.jsonl", PRODUCTS)
    (tmp_path / "thresholds").write_bytes(trained_on(path).to_json())
    status = main(["drill", str(path), "--thresholds", str(tmp_path / "thresholds")])
    printed = capsys.readouterr().out
    assert "caught  The run stops early" in printed
    assert status == ("MISSED" in printed)


def test_a_late_leading_zero_makes_a_whole_column_of_the_copy_text(tmp_path):
    path = tmp_path / "run.csv"
    path.write_text("name,zip\n" + f"{'x' * 300},1092\n" * 50_000 + "y,007\n")
    zips = {json.loads(line)["zip"] for line in copy_of(path).path.read_text().splitlines()}
    assert zips == {"1092", "007"}
