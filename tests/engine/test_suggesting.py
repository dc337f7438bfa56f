import pytest

import scrapeqc
from benchmarks.listings import write_listings


@pytest.mark.parametrize("table", [None, "products", "a.b"])
def test_an_unseen_good_run_passes_the_suggestions_and_a_short_one_fails(tmp_path, table):
    short, *good, unseen = (
        {table: write_listings(tmp_path / f"{day}.jsonl", records, day=day)}
        for day, records in enumerate([40, 200, 210, 205, 190])
    )
    rules = [own.rule for own in scrapeqc.suggest_rules([scrapeqc.profile(run) for run in good])]
    assert len(rules) <= 11
    assert {("uniqueness", "sku"), ("type", "price")} <= {(r.rule, r.field) for r in rules}
    written = [rule.to_dict() for rule in rules]
    assert {t.result for t in scrapeqc.validate(unseen, written, previous=good[-1])} == {"passed"}
    tests = scrapeqc.validate(short, written, previous=good[-1])
    assert {t.rule for t in tests if t.result == "failed"} == {"min_records", "size_change"}


def test_nothing_is_suggested_from_no_records(measure):
    assert scrapeqc.suggest_rules([]) == scrapeqc.suggest_rules([measure("")]) == []
