import random

import pytest

import scrapeqc
from tests.engine.files import write_csv, write_jsonl

SYLLABLES = ["ba", "cor", "del", "fen", "gra", "hul", "jo", "kal", "lum", "mer", "nor", "pel"]


def word(chance):
    return "".join(chance.choices(SYLLABLES, k=3)).title()


def firms(count=200):
    chance = random.Random(1)
    return [
        {
            "id": f"C{10_000 + number}",
            "name": f"{word(chance)} {word(chance)} Ltd",
            "address": f"{chance.randint(1, 200)} {word(chance)} Road",
            "city": chance.choice(["Leeds", "York", "New York", "Bath"]),
            "phone": f"0{chance.randrange(10**9, 10**10)}",
            "founded": f"{chance.randint(1, 28):02}/{chance.randint(1, 12):02}/"
            f"{chance.randint(1960, 2020)}",
        }
        for number in range(count)
    ]


@pytest.fixture
def resolve(tmp_path):
    return lambda records, **options: scrapeqc.resolve(
        write_csv(tmp_path / "a.csv", records), **options
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda r: {},
        lambda r: {"name": r["name"].upper().replace("LTD", "Limited")},
        lambda r: {"name": " ".join(r["name"].split()[1::-1])},
        lambda r: {
            "name": r["name"][:3] + r["name"][4:],
            "address": r["address"].replace("Road", "Rd."),
        },
        lambda r: {"phone": "", "city": ""},
    ],
)
def test_a_duplicate_is_seen_through_its_spelling_and_a_wrong_id(resolve, change):
    records = firms()
    resolution = resolve([*records, records[7] | {"id": "C99999"} | change(records[7])])
    assert resolution.entities == [*range(1, 201), 8]
    (group,) = resolution.groups
    assert (group.rows, group.records[0]["name"]) == ([7, 200], records[7]["name"])
    assert "the same" in group.why


def test_a_name_and_a_default_date_do_not_make_one_firm(resolve):
    bare = {"name": "Apex Trading Ltd", "founded": "01/01/1900"}
    resolution = resolve([*firms(), bare | {"id": "C20001"}, bare | {"id": "C20002"}])
    assert resolution.entity_count == 202
    assert [(d.field, d.value) for d in resolution.defaults if d.kind == "placeholder"] == [
        ("founded", "01/01/1900")
    ]
    (split,) = resolution.splits
    assert ([part.rows for part in split.parts], split.values) == (
        [[200], [201]],
        [("founded", "01/01/1900")],
    )


@pytest.mark.parametrize("column", ["size", "fit", None])
def test_sizes_of_one_shirt_are_not_duplicates(resolve, column):
    chance, records = random.Random(2), []
    for _ in range(60):
        title, price = f"{word(chance)} {word(chance)} Cotton Shirt", chance.randint(10, 90) + 0.99
        for size in ("S", "M", "L", "XL"):
            own = {"title": title, column: size} if column else {"title": f"{title} - {size}"}
            records.append({"sku": f"SH{1000 + len(records)}", **own, "price": price})
    assert resolve([*records, records[5] | {"sku": "SH9999"}]).entities == [*range(1, 241), 6]


def test_branches_of_a_chain_are_not_duplicates(resolve):
    records = [r | {"name": f"{SYLLABLES[at % 9]} Coffee"} for at, r in enumerate(firms())]
    assert resolve(records).entity_count == 200


def test_people_are_remembered_in_a_later_run(resolve):
    records = firms()
    twin = records[0] | {"id": "C30000", "city": "Hull"}
    moved = records[1] | {"id": "C30001", "address": "9 Quay Street", "phone": "0111222333"}
    first = resolve([*records, twin, moved])
    (sure,), (possible,) = first.groups, first.possible
    memory = scrapeqc.EntityMemory(same=[tuple(possible.labels)], different=[tuple(sure.labels)])
    later = resolve([twin, moved, *records], memory=memory)
    assert ([group.rows for group in later.groups], later.possible) == ([[1, 3]], [])


def test_named_fields_and_an_entity_column_decide_alone(resolve):
    records = firms(50)
    records[1]["phone"] = records[0]["phone"]
    assert resolve(records, fields=["phone"]).entities[:3] == [1, 1, 2]
    assert resolve(records, entity="city").entity_count == 4
    with pytest.raises(scrapeqc.InputError, match="did you mean phone"):
        resolve(records, fields=["phome"])


@pytest.mark.parametrize(
    ("records", "entities"),
    [
        ([], []),
        ([{"a": "x"}], [1]),
        ([{}, {}], [1, 2]),
        ([{"a": 1}, {"a": 2}, {"a": 1.0}], [1, 2, 1]),
    ],
)
def test_tables_with_next_to_nothing_in_them(tmp_path, records, entities):
    resolution = scrapeqc.resolve(write_jsonl(tmp_path / "a.jsonl", records))
    assert scrapeqc.Resolution.from_json(resolution.to_json()).entities == entities


def test_the_duplicates_rule_fails_sure_duplicates_and_shared_identities(tmp_path):
    records = firms()
    records += [records[3] | {"id": "C40000"}, firms(300)[250] | {"id": records[9]["id"]}]
    rules = {"identity": ["id"], "rules": [{"rule": "duplicates", "threshold": 99.5}]}
    (test,) = scrapeqc.validate(write_csv(tmp_path / "a.csv", records), rules)
    assert (test.result, test.checked, test.failing_rows()) == ("failed", 202, [200, 201])


def test_numbered_things_are_not_duplicates(resolve):
    products = [
        {"title": f"Product {n}", "url": f"/p/{n}", "price": n % 2 + 0.5} for n in range(300)
    ]
    assert resolve(products).entity_count == 300


def test_equal_records_of_only_a_name_and_a_default_date_stay_apart(resolve):
    bare = {"name": "Apex Trading Ltd", "founded": "01/01/1900"}
    assert resolve([*firms(), bare, bare, firms()[0]]).entities[200:] == [201, 202, 1]


def test_a_field_that_is_an_object_in_one_record_is_still_compared(tmp_path):
    records = [{"name": r["name"], "kind": "firm"} for r in firms(20)] + [{"name": {"en": "Apex"}}]
    assert scrapeqc.resolve(write_jsonl(tmp_path / "a.jsonl", records)).entity_count == 21


def repeats(entities):
    return [row for row, entity in enumerate(entities) if entity in entities[:row]]


def failing_rows(path, fields, **options):
    rules = {"rules": [{"rule": "duplicates", "fields": fields}]}
    return scrapeqc.validate(path, rules, **options)[0].failing_rows()


def test_the_rule_on_some_fields_heeds_records_remembered_by_their_content(tmp_path):
    records, fields = firms(), ["name", "phone"]
    path = write_csv(tmp_path / "a.csv", [*records, records[0] | {"id": "C30000"}])
    (group,) = scrapeqc.resolve(path, fields=fields).groups
    assert failing_rows(path, fields) == [200]
    memory = scrapeqc.EntityMemory(different=[tuple(group.labels)])
    assert failing_rows(path, fields, memory=memory) == []


def test_the_rule_on_one_coordinate_knows_the_origin_by_the_other(tmp_path):
    chance, fields = random.Random(3), ["name", "lat"]
    records = [r | {"lat": chance.uniform(-9, 9), "lon": chance.uniform(-9, 9)} for r in firms()]
    records += [{"name": "Apex Trading", "lat": 0, "lon": 0}] * 2 + [records[4]]
    path = write_jsonl(tmp_path / "a.jsonl", records)
    entities = scrapeqc.resolve(path, fields=fields).entities
    assert failing_rows(path, fields) == repeats(entities) == [202]


def test_the_rule_on_an_object_compares_the_fields_in_it(tmp_path):
    records = [{"row": row, "firm": r} for row, r in enumerate([*firms(), firms()[2]])]
    assert failing_rows(write_jsonl(tmp_path / "a.jsonl", records), ["firm"]) == [200]


def test_the_size_of_the_pieces_of_work_changes_nothing(resolve, monkeypatch):
    records = firms()
    records += [r | {"name": r["name"][1:], "founded": "01/01/1900"} for r in records[:40]]
    monkeypatch.setattr("scrapeqc.entities.blocking._FEW_RECORDS", 10)
    whole = resolve(records)
    for name in (
        "blocking._RECORDS",
        "blocking._ENTRIES",
        "fields._VALUES",
        "fields._PAIRS",
        "lexicon._TEXTS",
        "matching._PAIRS",
    ):
        monkeypatch.setattr(f"scrapeqc.entities.{name}_AT_ONCE", 23)
    assert resolve(records) == whole
    assert whole.group_count
