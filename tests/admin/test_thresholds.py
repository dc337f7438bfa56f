import pytest

from apps.qc.services import request_training
from apps.qc.threshold_form import METRICS_PER_PAGE, cell_name
from apps.qc.thresholds import threshold_table, thresholds_of
from tests.admin.conftest import submit


@pytest.fixture
def url(robot, upload, actors, work):
    upload([{f"field {n:02}": n for n in range(50)} | {"price": p} for p in range(30)])
    request_training(actor=actors["developer"], robot=robot)
    work()
    return f"/admin/qc/thresholds/{thresholds_of(robot).pk}/change/"


def edited(robot):
    return {row.metric: row for row in threshold_table(robot) if row.edited}


def test_staff_type_over_a_bound_ignore_a_metric_and_reset(desk, url, robot, audited):
    submit(desk, url, {cell_name("max", "rows"): "1,000", cell_name("ignore", "row_size"): "on"})
    rows = edited(robot)
    assert set(rows) == {"rows", "row_size"}
    assert (rows["rows"].max, rows["row_size"].ignore) == (1000, True)
    assert "Typed by staff@example.com" in desk.get(url).text

    submit(desk, url, {cell_name("max", "rows"): "", cell_name("ignore", "row_size"): None})
    assert edited(robot) == {}
    assert audited() == ["thresholds.edited"] * 2


def test_a_bad_cell_is_marked_and_nothing_is_saved(desk, url, robot):
    response = submit(desk, url, {cell_name("min", "rows"): "few", cell_name("max", "rows"): "77"})
    assert f'id="error-{cell_name("min", "rows")}"' in response.text
    assert 'value="77"' in response.text
    assert edited(robot) == {}


def test_a_long_table_is_paged_and_searched(desk, url):
    assert len(desk.get(url).context["lines"]) == METRICS_PER_PAGE
    assert {line.row.field for line in desk.get(f"{url}?q=PRICE").context["lines"]} == {"price"}


def test_staff_turn_off_qc(desk, url, robot, audited):
    desk.post(url.replace("change", "delete"), {"post": "yes"})
    assert (thresholds_of(robot), audited()) == (None, ["thresholds.deleted"])
