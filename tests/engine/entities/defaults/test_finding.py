import numpy as np
import pytest

from scrapeqc.entities.defaults.finding import MOST_COMMON_VALUES, find_defaults

STREETS = ["High Street"] * 40 + [f"Lane {n}" for n in range(160)]
EACH = np.arange(200)


def test_a_real_value_above_the_critical_count_is_common(load):
    (found,) = find_defaults(load(street=STREETS), EACH // 2 * (EACH < 40) + EACH * (EACH >= 40))
    counts = np.array([20] + [1] * 160)
    assert (found.kind, found.count, found.entity_count) == ("common", 40, 20)
    assert found.critical == pytest.approx(counts.mean() + 6 * counts.std())
    assert found.chart[:2] == [("High Street", 20), ("Lane 0", 1)]


def test_the_multiple_is_a_setting(load):
    assert find_defaults(load(street=STREETS), EACH, sigmas=20) == []


def test_one_large_entity_does_not_make_a_value_common(load):
    assert find_defaults(load(street=STREETS), np.maximum(EACH, 39)) == []


@pytest.mark.parametrize(("postcode", "findings"), [("N1 7GU", 0), ("", 1)])
def test_a_value_counts_once_for_each_postcode_that_is_filled(load, postcode, findings):
    street, place = load(street=STREETS, postcode=[postcode] * 40 + ["E1 6AN"] * 160)
    assert len(find_defaults([street], EACH, normalize_by=place)) == findings


def test_the_kinds_that_a_person_set_win(load):
    kinds = {"High Street": "dismissed", "Lane 7": "placeholder", "N/A": "common", "Gone": "common"}
    found = find_defaults(load(street=[*STREETS[1:], "N/A"]), EACH, kinds={"street": kinds})
    assert [(d.value, d.kind, d.reviewed) for d in found] == [
        ("Lane 7", "placeholder", True),
        ("N/A", "common", True),
    ]


def test_the_list_of_common_values_is_bounded(load):
    streets = [f"Road {n}" for n in range(40)] * 20 + [f"Lane {n}" for n in range(4000)]
    assert len(find_defaults(load(street=streets), np.arange(4800))) == MOST_COMMON_VALUES
