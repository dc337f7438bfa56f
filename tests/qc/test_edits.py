import pytest

from apps.accounts.errors import Invalid, WrongState
from apps.qc.edits import edit_thresholds
from apps.qc.services import request_training
from apps.qc.thresholds import threshold_table
from tests.samples import products


@pytest.fixture
def edit(trained_robot, actors):
    def edit_as(role="admin", **changes):
        edit_thresholds(actor=actors[role], robot=trained_robot, **changes)
        return {row.metric: row for row in threshold_table(trained_robot)}

    return edit_as


def test_an_untrained_robot_has_nothing_to_edit(robot, actors):
    assert threshold_table(robot) == []
    with pytest.raises(WrongState):
        edit_thresholds(actor=actors["admin"], robot=robot, metrics={"rows": {"min": 1}})


def test_a_typed_bound_is_absolute_and_that_persons_until_reset(
    edit, trained_robot, history, upload, actors, members, work, fresh
):
    row = edit()["rows"]
    assert row.min <= row.latest == history[-1].rows <= row.max
    assert not row.edited

    edit(metrics={"rows": {"min": 0, "max": 150}})
    assert fresh(trained_robot).last_editor == members["admin"]
    request_training(actor=actors["developer"], robot=trained_robot)
    work()
    row = edit("developer", metrics={"rows": {"max": 150}})["rows"]
    assert (row.min, row.max) == (0, 150)
    assert row.min_by == row.max_by == "admin@example.com"
    failed = upload()
    assert failed.status == "QC_FAIL"

    row = edit(metrics={"rows": {"max": None}})["rows"]
    assert (row.min, row.max, row.max_by) == (0, row.learned_max, "")
    assert not edit(metrics={"rows": None})["rows"].edited
    assert upload().status == "OK"
    assert [c.max for c in fresh(failed).verdict.checks if c.metric == "rows"] == [150]


def test_an_ignored_metric_fails_no_run(edit, upload):
    assert edit(metrics={"rows": {"max": 1, "ignore": True}})["rows"].ignore
    assert upload().status == "OK"
    edit(metrics={"rows": {"ignore": False}})
    assert upload().status == "QC_FAIL"


def test_an_ignored_field_fails_no_run(edit, upload):
    table = edit(fields={"price": True}, metrics={"row_size": {"ignore": True}})
    assert table["price_avg"].ignore and table["price_avg"].field_ignored
    assert upload(products(without=["price"]), mode="trial").status == "OK"
    edit(fields={"price": False})
    assert upload(products(without=["price"])).status == "QC_FAIL"


def test_a_bad_edit_names_its_cause_and_changes_nothing(edit):
    before = edit(metrics={"rows": {"max": 500}})
    for metric, change, cause in [
        ("rows", {"min": 501}, "above the max"),
        ("rows", {"min": float("nan")}, "finite"),
        ("rows", {"max": float("inf")}, "finite"),
        ("rows", {"max": 10**400}, "finite"),
        ("rows", {"min": "1"}, "number"),
        ("rows", {"min": True}, "number"),
        ("rows", {"ignore": "yes"}, "true or false"),
        ("rows", {"mean": 1}, "only min, max and ignore"),
        ("rows", 5, "only min, max and ignore"),
        ("pirce_avg", {"min": 1}, "Did you mean price_avg"),
        ("\x00\ud83d", {"min": 1}, "no metric"),
    ]:
        with pytest.raises(Invalid, match=cause):
            edit(metrics={"row_size": {"min": 1}, metric: change})
    with pytest.raises(Invalid, match="no field"):
        edit(fields={"nothing": True})
    assert edit() == before
