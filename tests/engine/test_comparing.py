import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import scrapeqc


def compare(folder, new, old, **options):
    for name, records in {"new": new, "old": old}.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    changes = scrapeqc.changes(folder / "new.jsonl", folder / "old.jsonl", **options)
    assert scrapeqc.Changes.from_json(changes.to_json()) == changes
    return changes.tables[0]


def counts(table):
    return table.added, table.removed, table.changed, table.same


def test_records_are_matched_by_a_guessed_identity(tmp_path):
    old = [{"sku": f"s{n}", "price": 5, "shop": {"zip": "A"}} for n in range(4)]
    new = [old[3], old[2] | {"price": 6}, old[1] | {"shop": {"zip": "B"}}, {"sku": "new"}]
    table = compare(tmp_path, new, old, most=1)
    assert (table.identity, counts(table)) == (["sku"], (1, 1, 2, 1))
    assert table.by_field == {"price": 1, "shop.zip": 1}
    assert table.added_records == [{"sku": "new"}]
    assert table.removed_records == [{"sku": "s0", "price": "5", "shop.zip": "A"}]
    (changed,) = table.changed_records
    assert (changed.before["price"], changed.after["price"], *changed.fields) == ("5", "6", "price")


def test_with_no_identity_records_are_matched_by_content(tmp_path):
    table = compare(tmp_path, [{"a": 1}] * 3 + [{"a": 2}], [{"a": 1.0}] * 2 + [{"a": 3}])
    assert (table.identity, counts(table)) == ([], (2, 1, 0, 2))


def test_another_format_is_no_change_and_a_lost_table_is_removed(tmp_path):
    (new := tmp_path / "a.csv").write_text("price,sku\n4.0,a\n,b\n")
    (old := tmp_path / "a.jsonl").write_text('{"sku":"b"}\n{"sku":"a","price":4}\n')
    tables = scrapeqc.changes({"p": new}, {"p": old, "q": old}).tables
    assert {t.name: counts(t) for t in tables} == {"p": (0, 0, 0, 2), "q": (0, 2, 0, 0)}


def test_the_time_of_the_scrape_is_no_change(tmp_path):
    old, new = ([{"id": 1, "scrapedAt": f"2026-01-0{day}"}] for day in (1, 2))
    table = compare(tmp_path, new, old)
    assert (table.ignored, counts(table)) == (["scrapedAt"], (0, 0, 0, 1))


runs = st.lists(st.tuples(st.none() | st.integers(0, 3), st.integers(0, 2)), max_size=8)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(runs, runs)
def test_counts_hold_with_repeated_and_empty_identities(tmp_path_factory, new, old):
    same = Counter(new) & Counter(old)
    left = [Counter(k for k, _ in (Counter(run) - same).elements()) for run in (new, old)]
    changed = sum(count for key, count in (left[0] & left[1]).items() if key is not None)
    records = ([{"k": k, "v": v} for k, v in run] for run in (new, old))
    table = compare(tmp_path_factory.mktemp("runs"), *records, identity=["k"])
    added, removed = (own.total() - changed for own in left)
    assert counts(table) == (added, removed, changed, same.total())
