import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.portal.metric_chart import chart
from apps.qc.summaries import Reading
from apps.runs.models import Run
from tests.samples import jsonl, products


def test_a_layout_change_shows_on_every_page(developer, trained_robot, history, upload):
    records = [
        {"url": r["url"], "title": r["title"], "<i>cost": r["price"], "in_stock": "yes please"}
        for r in products()
    ]
    run, home = upload(records), trained_robot.get_absolute_url()
    page = developer.get(home, {"metric": "price_cnt"})
    assert [point.shape for point in page.context["chart"].points] == ["dot"] * 6 + ["cross"]
    assert page.context["chart"].band
    assert {row.name for row in page.context["heat_rows"][:2]} == {"price", "<i>cost"}
    assert {(change.kind, change.fields) for change in page.context["field_changes"]} == {
        ("Came", "<i>cost"),
        ("Went", "price"),
        ("Changed type", "in_stock (boolean to text)"),
    }
    assert "title_cnt" in developer.get(home, {"metric": "TITLE"}).context["shortcuts"]

    url = run.get_absolute_url()
    compared = developer.get(f"{url}compare/?show=fields")
    assert compared.context["other"] == history[-1]
    changes = [row.change for row in compared.context["page"]]
    assert changes == ["came", "went", "changed type", "", ""]
    for wrong in ("x", "9" * 30, run.pk):
        assert "no other measured run" in developer.get(f"{url}compare/?with={wrong}").text
    for address in (home, f"{home}fields/", f"{url}fields/", f"{url}records/", f"{url}compare/"):
        text = developer.get(address).text
        assert "&lt;i&gt;cost" in text
        assert "<i>cost" not in text


def test_a_customer_gets_100_records_of_an_undelivered_run(signed_in, developer, upload):
    upload(products(10))
    url, customer = upload(products(300)).get_absolute_url(), signed_in("customer")
    last = customer.get(f"{url}records/?page=6")
    assert last.context["grid"].rows[-1][0] == "100"
    assert developer.get(f"{url}records/?page=6").context["grid"].rows[-1][0] == "300"
    compared = customer.get(f"{url}compare/?show=records")
    assert compared.context["tables"][0][0].added == 290
    assert "Product 50" not in compared.text
    assert "Product 50" in developer.get(f"{url}compare/?show=records").text


def test_named_tables_have_histograms_and_share_the_limit(signed_in, upload):
    files = [jsonl(products(), "a.jsonl"), jsonl(products(), "b.jsonl")]
    url = upload(files=files, tables=["shop.a", "b"]).get_absolute_url()
    viewer = signed_in("viewer")
    fields = viewer.get(f"{url}fields/?q=price").context["fields"]
    assert [int(each.histogram.low) for each in fields] == [10, 10]
    records = viewer.get(f"{url}records/?page=9")
    assert (records.context["visible"], records.context["grid"].rows[-1][0]) == (100, "50")


def test_more_runs_cost_no_more_queries(developer, robot, upload):
    def queries():
        url, home = upload().get_absolute_url(), robot.get_absolute_url()
        with CaptureQueriesContext(connection) as made:
            for page in (home, f"{home}fields/", url, f"{url}fields/", f"{url}compare/"):
                assert developer.get(page).status_code == 200
        return len(made)

    upload()
    queries()
    assert queries() == queries()


@pytest.mark.parametrize("values", [[0], [5, 5], [-1.7e308, 1.7e308], [1.7e308], [0, 1e-320]])
def test_any_values_land_on_the_chart(values):
    runs = [Run(pk=at, status="OK") for at in range(len(values))]
    drawn = chart(runs, dict(enumerate(map(Reading, values))))
    assert all(-2 <= float(point.y) <= 102 for point in drawn.points)
