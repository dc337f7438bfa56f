import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.runs.inputs import inputs_of
from apps.runs.models import Run
from tests.api.conftest import refused
from tests.samples import jsonl

RULES = {
    "identity": ["url"],
    "rules": [
        {"rule": "uniqueness", "field": "url"},
        {"rule": "fill_rate", "field": "price", "threshold": 90},
    ],
}
GOOD = [{"url": f"https://shop.example.com/{n}", "price": n + 1} for n in range(300)]
HALF = [record | {"price": None} if n % 2 else record for n, record in enumerate(GOOD)]


@pytest.fixture
def snapshot_for(api, robot, work):
    assert api.put("robots/shop/rules/", RULES).status_code == 200

    def make(records):
        run = api.upload(jsonl(records)).json()
        assert run["snapshot"] is None
        work()
        checked = api.get(f"runs/{run['id']}/").json()
        return f"snapshots/{checked['snapshot']}/"

    return make


@pytest.fixture
def sent(api, api_as, snapshot_for):
    """The addresses of a snapshot that is with the customer, and of its failed test."""
    path = snapshot_for(HALF)
    test = api.get(path).json()["tests"][1]["id"]
    answer = api_as("developer").post(f"{path}override/", {"explanations": {test: "Sold out."}})
    assert answer.json()["state"] == "with_customer"
    return path, f"{path}tests/{test}/"


def threshold(api):
    return api.get("robots/shop/rules/").json()["rules"][1]["threshold"]


def test_a_snapshot_that_passes_is_delivered_byte_for_byte(api, api_as, snapshot_for):
    path, customer = snapshot_for(GOOD), api_as("customer")
    snapshot = customer.get(path).json()
    assert snapshot["state"] == "delivered"
    assert [test["rule"] for test in snapshot["tests"]] == ["uniqueness", "fill_rate", "data_qc"]
    for download in (f"{path}download/", "robots/shop/latest/download/"):
        assert customer.get(download).getvalue() == jsonl(GOOD).read()
        assert len(customer.get(f"{download}?format=CSV").getvalue().splitlines()) == 301
        refused(customer.get(f"{download}?format=pdf"), 400)
        refused(api_as("viewer").get(download), 403)
    assert api.get(f"runs/{snapshot['run']}/").json()["files"][0]["sha256"] in (
        customer.get(f"{path}receipt/").text
    )

    assert api.post(f"{path}withdraw/", {"reason": "Wrong day."}).json()["state"] == "withdrawn"
    refused(customer.get(f"{path}download/"), 409)
    refused(customer.get("robots/shop/latest/"), 404)


def test_an_override_must_explain_every_failed_test(api, api_as, snapshot_for):
    path = snapshot_for(HALF)
    test = api.get(path).json()["tests"][1]["id"]
    refused(api.post(f"{path}approve/"), 409)
    refused(api_as("customer").post(f"{path}override/"), 403)
    for explanations in ({}, {test: " "}, {"first": "Why"}, ["Why"]):
        refused(api.post(f"{path}override/", {"explanations": explanations}), 400)
    answer = api.post(f"{path}override/", {f"explanations.{test}": "Why"}, format="multipart")
    assert answer.json()["tests"][1]["explanation"] == "Why"


@pytest.mark.parametrize(("body", "after"), [(None, 50), ({"temporarily": True}, 90)])
def test_a_customer_approves_once_and_a_developer_never(api, api_as, sent, body, after):
    path, customer = sent[0], api_as("customer")
    refused(customer.get(f"{path}download/"), 409)
    for role in ("developer", "viewer"):
        refused(api_as(role).post(f"{path}approve/", body), 403)
    assert len(customer.get(f"{path}approve/").json()["results"]) == 1
    refused(customer.post(f"{path}approve/", {"revision": 0}), 409)
    assert customer.post(f"{path}approve/", body).json()["state"] == "delivered"
    refused(customer.post(f"{path}approve/", body), 409)
    assert threshold(api) == after


def test_a_customer_decides_test_by_test(api, api_as, sent):
    (path, test), customer = sent, api_as("customer")
    refused(customer.post(f"{path}deliver/"), 409)
    refused(customer.post(f"{test}decide/", {"decision": "reject"}), 400)
    customer.post(f"{test}decide/", {"decision": "reject", "reason": "Too few."})
    assert customer.post(f"{path}send-back/").json()["state"] == "rejected"
    api.post(f"{path}override/", {"explanations": {test.split("/")[-2]: "No more exist."}})
    customer.post(f"{test}decide/", {"decision": "ignore_once"})
    assert customer.post(f"{path}deliver/").json()["state"] == "delivered"
    assert "Too few." in customer.get(f"{path}timeline/").text


def test_a_rejection_needs_a_reason_and_shows_in_the_lists(api, api_as, sent):
    customer = api_as("customer")
    assert customer.get("snapshots/waiting/").json()["count"] == 1
    refused(customer.post(f"{sent[0]}reject/"), 400)
    assert customer.post(f"{sent[0]}reject/", {"reason": "No."}).json()["state"] == "rejected"
    assert customer.get("snapshots/waiting/").json()["count"] == 0
    assert api.get("snapshots/?state=rejected&robot=shop").json()["count"] == 1
    assert api.get("robots/shop/snapshots/?state=delivered").json()["count"] == 0
    refused(api.get("snapshots/?state=lost"), 400)


def test_failing_records_are_paged_and_end_at_100_for_a_customer(api, api_as, sent):
    first = api.get(f"{sent[1]}records/").json()
    assert (first["count"], first["results"][0]["row"]) == (150, 1)
    assert len(api.get(first["next"]).json()["results"]) == 50
    capped = api_as("customer").get(f"{sent[1]}records/?page_size=1000").json()
    assert (len(capped["results"]), capped["next"]) == (100, None)


def test_samples_and_changes_show_what_is_new(api, snapshot_for):
    snapshot_for(GOOD)
    path = snapshot_for([*GOOD, {"url": "https://shop.example.com/new", "price": 1}])
    assert "shop.example.com" in api.get(f"{path}samples/").text
    assert "shop.example.com/new" in api.get(f"{path}changes/").text


def test_notifications_can_be_read(api, robot, snapshot_for):
    api.patch("robots/shop/", {"clients": ["admin@example.com"]})
    snapshot_for(GOOD)
    assert api.get("notifications/?unread=true").json()["count"] == 1
    assert api.post("notifications/read/").json() == {"unread": 0}
    assert api.get("notifications/?unread=true").json()["count"] == 0


def test_rules_go_out_and_in_as_yaml_and_a_mistake_changes_nothing(api, snapshot_for):
    text = api.get("robots/shop/rules/?format=yaml").text
    put = {"path": "robots/shop/rules/", "content_type": "application/yaml"}
    assert api.put(data=text.replace("90", "80"), **put).status_code == 200
    mistake = refused(api.put(data=text.replace("fill_rate", "fill_rat"), **put), 400)
    assert "fill_rate" in mistake["message"]
    refused(api.put("robots/shop/rules/"), 400)
    as_form = api.put(put["path"], text, content_type="application/x-www-form-urlencoded")
    assert "application/yaml" in refused(as_form, 400)["message"]
    assert threshold(api) == 80
    assert api.get("robots/shop/rules/history/").json()["count"] == 2


def test_rules_can_be_previewed_suggested_and_copied(api, snapshot_for):
    snapshot_for(HALF)
    preview = api.post("robots/shop/rules/preview/", {"rule": "required", "field": "price"}).json()
    assert (preview["result"], preview["achieved"]) == ("failed", 50)
    assert api.get("robots/shop/rules/suggestions/").json()["results"]
    api.post("robots/", {"slug": "news"})
    copied = api.post("robots/news/rules/copy/", {"source": "shop"}).json()
    assert copied["rules"] == RULES["rules"]


@pytest.mark.parametrize(
    "inputs",
    [["a", "b"], "a\r\n\r\nb\n", json.dumps(["a", "b"]), SimpleUploadedFile("u.txt", b"a\nb")],
)
def test_inputs_come_in_any_form(api, robot, inputs):
    run = api.upload(jsonl(GOOD[:1]), inputs=inputs).json()
    assert inputs_of(Run._base_manager.get(pk=run["id"])) == ["a", "b"]
