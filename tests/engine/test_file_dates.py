from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapeqc.file_dates import read_dates

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def dates(*names):
    return [
        f"{found.finished_at.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
        if found.finished_at
        else found.problem
        for found in read_dates(names, now=NOW)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("shop-2026-03-04.jsonl.gz", "2026-03-04 00:00:00"),
        ("2026_3_4.csv", "2026-03-04 00:00:00"),
        ("2026-03-04T05-06-07+02-00.jl", "2026-03-04 03:06:07"),
        ("dataset_shop_2026-03-04_05-06-07-123.json", "2026-03-04 05:06:07"),
        ("20260304_0506.csv", "2026-03-04 05:06:00"),
        ("20260304T050607Z.csv", "2026-03-04 05:06:07"),
        ("20260304050607.csv", "2026-03-04 05:06:07"),
        ("007_2026-03-04_part2.csv", "2026-03-04 00:00:00"),
        ("Prices 4 MARCH 2026.csv", "2026-03-04 00:00:00"),
        ("Mar 4th, 2026.csv", "2026-03-04 00:00:00"),
        ("24.03.2026.csv", "2026-03-24 00:00:00"),
        ("03-03-2026.csv", "2026-03-03 00:00:00"),
        ("run-1772600767.json", "2026-03-04 05:06:07"),
        ("03-04-2026.csv", "could be 4 Mar 2026 or 3 Apr 2026"),
        ("2026-03-01_to_2026-03-04.csv", "could be 1 Mar 2026 or 4 Mar 2026"),
        ("2026-02-30.csv", "no date in its name"),
        ("items-17.csv", "no date in its name"),
        ("2031-01-01.csv", "the date in its name is in the future"),
    ],
)
def test_a_date_is_read_only_where_it_is_sure(name, expected):
    assert dates(name) == [expected]


def test_the_order_of_day_and_month_is_settled_by_all_names_together():
    assert dates("03-04-2026.csv", "13-04-2026.csv")[0] == "2026-04-03 00:00:00"
    assert dates("03-04-2026.csv", "03-14-2026.csv")[0] == "2026-03-04 00:00:00"
    assert dates("03-04-2026.csv", "03-14-2026.csv", "14-03-2026.csv")[0].startswith("could be")


@settings(derandomize=True, max_examples=100)
@given(
    st.integers(1_500_000_000, int(NOW.timestamp())),
    st.sampled_from(["%Y-%m-%dT%H-%M-%S", "%Y%m%d_%H%M%S", "%d %B %Y %H.%M.%S"]),
)
def test_a_moment_written_into_a_name_is_read_back(seconds, spelling):
    moment = datetime.fromtimestamp(seconds, UTC)
    assert read_dates([f"shop_{moment:{spelling}}.csv"], now=NOW)[0].finished_at == moment
