import re
from html import unescape

import pytest

from apps.qc.edits import edit_thresholds
from apps.qc.threshold_form import cell_name, read_bound
from apps.qc.thresholds import threshold_table, thresholds_of
from apps.runs.access import runs_of
from tests.samples import products

ROBOT = "/o/acme/robots/shop/"
EDIT_QC = f"{ROBOT}thresholds/"
MIN_ROWS, MAX_ROWS = cell_name("min", "rows"), cell_name("max", "rows")


def form_in(response):
    """What a browser would post from this page."""
    fields = {}
    for tag in re.findall(r"<input[^>]*>", response.text):
        attributes = dict(re.findall(r'(\w+)="([^"]*)"', tag))
        if attributes["type"] != "checkbox" or " checked" in tag:
            fields[attributes["name"]] = unescape(attributes.get("value", "on"))
    return fields


def test_only_changed_cells_are_saved(developer, trained_robot, actors):
    form = form_in(developer.get(EDIT_QC))
    edit_thresholds(actor=actors["admin"], robot=trained_robot, metrics={"rows": {"max": 5000}})

    page = developer.post(EDIT_QC, form | {MIN_ROWS: "1,000"}, follow=True).text

    assert thresholds_of(trained_robot).edits == {
        "rows": {
            "min": {"value": 1000, "by": "developer@example.com"},
            "max": {"value": 5000, "by": "admin@example.com"},
        }
    }
    assert "Max typed by admin@example.com" in page


def test_a_cell_changed_meanwhile_is_replaced_only_knowingly(developer, trained_robot, actors):
    form = form_in(developer.get(EDIT_QC))
    edit_thresholds(actor=actors["admin"], robot=trained_robot, metrics={"rows": {"min": 7}})
    response = developer.post(EDIT_QC, form | {MIN_ROWS: "9"})
    assert "Someone set this to 7 meanwhile" in response.text
    developer.post(EDIT_QC, form_in(response))
    assert thresholds_of(trained_robot).edits["rows"]["min"]["value"] == 9


def test_errors_stand_beside_their_cells_and_nothing_typed_is_lost(developer, trained_robot):
    price = cell_name("max", "price_avg")
    typed = {MIN_ROWS: "9", MAX_ROWS: "3", price: "many", cell_name("field", "url"): "on"}
    response = developer.post(EDIT_QC, form_in(developer.get(EDIT_QC)) | typed)
    assert f'id="error-{MIN_ROWS}">The min is above the max.' in response.text
    assert f'id="error-{price}">Type a number' in response.text
    assert typed.items() <= form_in(response).items()
    assert thresholds_of(trained_robot).ignored_fields == {}


def test_metrics_and_fields_can_be_ignored_and_reset(developer, trained_robot):
    field = cell_name("field", "price")
    ticked = {cell_name("ignore", "rows"): "on", field: "on", MIN_ROWS: "1"}
    response = developer.post(EDIT_QC, form_in(developer.get(EDIT_QC)) | ticked, follow=True)
    ignored = {row.metric for row in threshold_table(trained_robot) if row.ignore}
    assert {"rows", "price_cnt", "price_avg"} <= ignored

    form = form_in(response) | {"reset": MIN_ROWS}
    del form[field]
    developer.post(EDIT_QC, form)
    assert not any(row.edited or row.ignore for row in threshold_table(trained_robot))


def test_thousands_of_metrics_stay_under_djangos_field_limit(developer, upload, work, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 1000
    run = upload([{f"f{field:03}": row for field in range(700)} for row in range(3)])
    developer.post(f"{ROBOT}train/")
    work()
    page = developer.get(EDIT_QC, {"page": 9})
    assert page.context["total"] > 2000
    line = page.context["lines"][0]
    developer.post(f"{EDIT_QC}?page=9", form_in(page) | {line.max.name: "77"})
    assert list(thresholds_of(run.robot).edits) == [line.row.metric]


def test_turning_off_qc_asks_first_and_keeps_the_runs(developer, trained_robot):
    assert "Turn off QC for Shop?" in developer.get(f"{ROBOT}turn-off/").text
    assert thresholds_of(trained_robot)
    developer.post(f"{ROBOT}turn-off/")
    assert "No thresholds yet" in developer.get(EDIT_QC).text
    assert runs_of(trained_robot.organization).count() == 6


@pytest.mark.parametrize(
    ("text", "number"),
    [("", None), ("0", 0), ("1 200", 1200), ("1,200.5", 1200.5), ("0,125", 0.125), ("−3", -3)],
)
def test_a_bound_is_read_as_people_type_it(text, number):
    assert read_bound(text, "price_avg") == number


@pytest.mark.parametrize("text", ["12,500", "nan", "1e999", "5%", "1.2.3"])
def test_an_unclear_bound_is_refused(text):
    with pytest.raises(ValueError, match="Type"):
        read_bound(text, "price_avg")


def test_the_table_narrows_to_what_failed_in_the_latest_run(developer, trained_robot, upload):
    run = upload([record | {"price": None} for record in products()])
    lines = developer.get(f"{EDIT_QC}?show=failed").context["lines"]
    failed = {check.metric for check in run.verdict.checks if check.failed}
    assert "price_cnt" in {line.row.metric for line in lines} <= failed


def test_reset_does_not_undo_unseen_what_someone_typed_meanwhile(developer, trained_robot, actors):
    form = form_in(developer.get(EDIT_QC))
    edit_thresholds(actor=actors["admin"], robot=trained_robot, metrics={"rows": {"max": 5000}})
    response = developer.post(EDIT_QC, form | {"reset": MIN_ROWS})
    assert "Someone changed this metric meanwhile" in response.text
    assert "rows" in thresholds_of(trained_robot).edits
    developer.post(EDIT_QC, form_in(response) | {"reset": MIN_ROWS})
    assert thresholds_of(trained_robot).edits == {}


def test_a_bound_saved_at_the_same_moment_is_kept(developer, trained_robot, actors, monkeypatch):
    def read_and_be_overtaken(robot):
        rows = threshold_table(robot)
        edit_thresholds(actor=actors["admin"], robot=robot, metrics={"rows": {"min": 7}})
        return rows

    form = form_in(developer.get(EDIT_QC))
    monkeypatch.setattr("apps.portal.qc.threshold_table", read_and_be_overtaken)
    assert "at the same moment" in developer.post(EDIT_QC, form | {MIN_ROWS: "9"}).text
    assert thresholds_of(trained_robot).edits["rows"]["min"]["value"] == 7
