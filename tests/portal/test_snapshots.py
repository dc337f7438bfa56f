import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.approvals import access, services
from apps.approvals.rules import rules_of, set_rules
from tests.samples import jsonl

MARKUP = "<img src=x>"
FILLED = {"rule": "fill_rate", "field": "price", "threshold": 90}


def records(count=300):
    return [{"sku": f"s{n}", "price": 5 if n % 2 else None, MARKUP: MARKUP} for n in range(count)]


@pytest.fixture
def customer(signed_in):
    return signed_in("customer")


@pytest.fixture
def send(robot, actors, upload):
    def make(rules=(FILLED,), data=None):
        set_rules(actor=actors["developer"], robot=robot, rules=list(rules))
        snapshot = access.snapshot_of(upload(data or records()))
        why = {test.pk: f"Hidden {MARKUP}" for test in access.tests_of(snapshot) if test.blocking}
        return services.override(actor=actors["developer"], snapshot=snapshot, explanations=why)

    return make


def url_of(snapshot, page=""):
    return snapshot.get_absolute_url() + page.format(test=access.tests_of(snapshot)[0].pk)


def press(client, snapshot, page, **data):
    data = {"revision": snapshot.revision, **data}
    return client.post(url_of(snapshot, page), data, follow=True).text


def test_values_field_names_and_explanations_stay_text(send, customer):
    snapshot = send()
    for page in ("", "samples/", "tests/{test}/"):
        text = customer.get(url_of(snapshot, page)).text
        assert MARKUP not in text
        assert "&lt;img src=x&gt;" in text


def test_a_customer_gets_100_failing_records_and_no_download_before_delivery(
    send, customer, developer
):
    snapshot = send()
    last_page = url_of(snapshot, "tests/{test}/?page=3")
    assert "51 to 100 of 100" in customer.get(last_page).text
    assert "101 to 150 of 150" in developer.get(last_page).text
    file = customer.get(url_of(snapshot, "tests/{test}/download/?format=jsonl"))
    assert len(file.getvalue().splitlines()) == 100
    assert "has not been delivered" in customer.get(url_of(snapshot, "download/"), follow=True).text


def test_a_second_click_delivers_nothing_more_and_says_so(send, customer, robot):
    snapshot = send()
    assert "Delivered: approved temporarily" in press(customer, snapshot, "approve-temporarily/")
    assert "This snapshot is delivered" in press(customer, snapshot, "approve-temporarily/")
    assert rules_of(robot).rules[0].threshold == 90
    assert "SHA-256" in customer.get(url_of(snapshot, "receipt/")).text
    file = customer.get("/o/acme/robots/shop/latest/download/?format=jsonl")
    assert len(file.getvalue().splitlines()) == 300


def test_a_stale_page_changes_nothing(send, customer, signed_in, fresh):
    snapshot = send()
    press(signed_in("admin"), snapshot, "tests/{test}/decide/", decision="ignore_once")
    assert "changed since you loaded it" in press(customer, snapshot, "reject/", reason="No")
    assert "Delivered: approved" in press(customer, fresh(snapshot), "deliver/")


def test_a_custom_threshold_returns_the_snapshot_to_the_developer(send, customer, developer):
    snapshot = send()
    text = press(
        customer, snapshot, "tests/{test}/decide/", decision="custom_threshold", threshold="70"
    )
    assert "at least 70%" in text
    assert snapshot.get_absolute_url() in developer.get("/waiting/").text
    assert snapshot.get_absolute_url() not in customer.get("/waiting/").text


def test_a_withdrawn_delivery_is_no_longer_the_latest(send, customer, developer, fresh):
    snapshot = send()
    press(customer, snapshot, "approve/")
    assert "do not use" in press(developer, fresh(snapshot), "withdraw/", reason="Wrong shop")
    assert "has no delivery" in customer.get("/o/acme/robots/shop/latest/", follow=True).text


def test_opening_a_snapshot_reads_its_notifications(send, customer):
    snapshot = send()
    assert "Notifications, 1 unread" in customer.get("/notifications/").text
    assert "Notifications, 0 unread" in customer.get(url_of(snapshot)).text


def test_queries_do_not_grow_with_tests_or_snapshots(send, customer):
    def count(snapshot):
        lists = ["/waiting/", "/notifications/", "/o/acme/snapshots/", "/o/acme/robots/shop/rules/"]
        with CaptureQueriesContext(connection) as queries:
            for url in [*lists, snapshot.get_absolute_url()]:
                assert customer.get(url).status_code == 200
        return len(queries)

    few = count(send())
    assert count(send([FILLED, *({"rule": "required", "field": name} for name in "abc")])) == few


def test_only_customers_decide_and_only_developers_override(send, signed_in, fresh):
    snapshot = send()
    deciding = ["approve/", "approve-temporarily/", "reject/", "deliver/", "tests/{test}/decide/"]
    developing = ["override/", "withdraw/"]
    closed = {"viewer": deciding + developing, "developer": deciding, "customer": developing}
    for role, pages in closed.items():
        client = signed_in(role)
        shown = client.get(url_of(snapshot)).text
        for url in (url_of(snapshot, page) for page in pages):
            assert url not in shown
            assert client.post(url, {"revision": snapshot.revision}).status_code == 403
    assert fresh(snapshot).revision == snapshot.revision


def test_an_uploaded_input_list_shows_the_inputs_that_gave_nothing(developer, robot, actors, work):
    rule = {"rule": "records_per_input", "field": "input"}
    set_rules(actor=actors["developer"], robot=robot, rules=[rule])
    urls = "https://example.com/a\r\nhttps://example.com/b"
    file = jsonl([{"input": "https://example.com/a"}])
    developer.post("/o/acme/robots/shop/upload/", {"file": file, "inputs": urls})
    work()
    snapshot = access.snapshots_of(robot.organization).get()
    assert "Inputs that gave no record" in developer.get(url_of(snapshot, "tests/{test}/")).text
