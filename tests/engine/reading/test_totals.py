import pytest

import scrapeqc


@pytest.mark.parametrize(
    ("last", "rows"),
    [("TOTAL,0.3,7,", 2), ("sum,,7,", 2), (",0.3,7,", 2), ("Total,0.3,8,", 3), ("c,0.3,7,", 3)],
)
def test_a_last_row_is_skipped_only_if_it_totals_the_others(tmp_path, last, rows):
    path = tmp_path / "run.csv"
    path.write_text(f"name,price,stock,note\na,0.1,3,x\nb,0.2,4,y\n{last}\n")
    profile = scrapeqc.profile(path)
    assert profile.rows == rows
    assert ("line 4 is a row of totals, and was skipped" in profile.notes) == (rows == 2)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('n,v\na,"1,000.5"\nb,999.5\nTotal,"2,000"\n', 2),
        ("n;v;w\na;1.000,5;2\nb;\u22120,25;3\nTotal;1\xa0000,25;5\n", 2),
        ("n;v\na;1,5\nb;2,5\nTotal;4,5\n", 3),
    ],
)
def test_totals_may_be_spelled_as_in_a_spreadsheet(measure, text, rows):
    assert measure(text, "run.csv").rows == rows


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Total,,120000", 40_000), ('Total,,"120,000"', 40_000), ("Total,,7", 40_001)],
)
def test_the_same_holds_beyond_the_head_of_a_clean_file(tmp_path, last, rows):
    path = tmp_path / "run.csv"
    path.write_text("name,note,stock\n" + "a long name,x,3\n" * 40_000 + f"{last}\n")
    assert scrapeqc.profile(path).rows == rows
