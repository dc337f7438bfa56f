import hashlib
import io
import zipfile

import pytest
from django.core.files.storage import default_storage

from apps.accounts.errors import Forbidden, WrongState
from apps.approvals import services
from apps.approvals.access import snapshot_of
from apps.approvals.evidence import evidence_of
from apps.approvals.receipts import receipt
from apps.pipeline.downloads import FORMATS, download_delivery, download_failing_records
from apps.pipeline.failing_records import failing_records
from apps.pipeline.sweeper import sweep
from apps.robots.services import update_robot
from apps.runs.services import check_again, delete_robot
from tests.approvals.conftest import RULES, records
from tests.samples import jsonl


def body(response):
    with response.file_to_stream as file:
        return file.read()


def test_before_delivery_a_customer_gets_100_records_a_list(snap, send, actors):
    snap()
    snapshot = send(snap(count=300, no_price=250))
    test, gathered = snapshot.tests.first(), evidence_of(snapshot)
    assert (len(gathered.failing[test.pk]), len(gathered.samples[""])) == (100, 20)
    assert gathered.changes
    customer = {"actor": actors["customer"], "snapshot": snapshot}
    assert len(failing_records(**customer, test=test, offset=90).records) == 10
    assert body(download_failing_records(**customer, test=test, format="jsonl")).count(b"\n") == 100
    with pytest.raises(Forbidden):
        failing_records(**customer, test=test, offset=100)
    with pytest.raises(WrongState):
        download_delivery(**customer)
    services.approve(**customer)
    page = failing_records(**customer, test=test, offset=200)
    assert [shown.row for shown in page.records] == list(range(200, 250))
    assert body(download_failing_records(**customer, test=test, format="jsonl")).count(b"\n") == 250


def test_a_delivery_matches_its_receipt_until_it_is_withdrawn(snap, actors):
    snapshot = snap()
    original = body(download_delivery(actor=actors["customer"], snapshot=snapshot))
    assert hashlib.sha256(original).hexdigest() == receipt(snapshot)["files"][0]["sha256"]
    with pytest.raises(Forbidden):
        download_delivery(actor=actors["viewer"], snapshot=snapshot)
    services.withdraw(actor=actors["developer"], snapshot=snapshot, reason="Wrong.")
    assert receipt(snapshot)["withdrawal"]["reason"] == "Wrong."
    with pytest.raises(WrongState, match="withdrawn"):
        download_delivery(actor=actors["customer"], snapshot=snapshot)


def test_exports_are_made_once_and_go_with_the_robot(snap, actors, robot):
    snapshot = snap(files=[jsonl(records()), jsonl(records())])
    customer = {"actor": actors["customer"], "snapshot": snapshot}
    for format in FORMATS * 2:
        assert body(download_delivery(**customer, format=format))
    names = zipfile.ZipFile(io.BytesIO(body(download_delivery(**customer)))).namelist()
    assert names == ["run.jsonl", "2/run.jsonl"]
    stored = [export.content.name for export in snapshot.exports.all()]
    assert len(stored) == 5
    delete_robot(actor=actors["developer"], robot=robot)
    sweep()
    assert not any(map(default_storage.exists, stored))


def test_a_new_identity_needs_approval_only_if_a_rule_rests_on_it(snap, set_rules, actors, robot):
    snap()
    update_robot(actor=actors["developer"], robot=robot, identity=["id"])
    set_rules([*RULES, {"rule": "stability", "field": "price", "max_change": 1}])
    assert snap().state == "delivered"
    update_robot(actor=actors["developer"], robot=robot, identity=["title"])
    assert snap().approval_reasons == ["Changed the robot's identity from id to title."]


def test_check_again_revives_what_a_withdrawn_delivery_replaced(snap, actors, work):
    older, newer = snap(no_price=10), snap()
    for state in ("replaced", "with_developer"):
        check_again(actor=actors["developer"], run=older.run)
        work()
        assert snapshot_of(older.run).state == state
        if state == "replaced":
            services.withdraw(actor=actors["developer"], snapshot=newer, reason="Wrong prices.")
