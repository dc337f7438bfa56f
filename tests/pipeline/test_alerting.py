from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.accounts.services import remove_member
from apps.pipeline.alerting import alert_on_run
from apps.qc.services import request_training
from apps.robots.services import create_robot, update_robot
from tests.mail_server import body
from tests.samples import products

CUSTOMER, DEVELOPER = "customer@example.com", "developer@example.com"


@pytest.fixture(autouse=True)
def morning(time_machine):
    time_machine.move_to(datetime(2027, 3, 1, 9, tzinfo=UTC))


@pytest.fixture
def unreadable(upload):
    def upload_error_page(**options):
        page = SimpleUploadedFile("run.json", b"<!DOCTYPE html><html>Access denied</html>")
        return upload(files=[page], **options)

    return upload_error_page


def addresses(messages):
    return [message["To"] for message in messages]


def test_a_qc_fail_alert_leads_with_the_findings_and_lists_the_core_metrics(
    trained_robot, upload, new_mail, settings
):
    settings.SCRAPEQC_URL = "https://qc.example.com"
    run = upload(products(without=["price"]), duration=3600, finished_at=timezone.now())
    messages = new_mail()

    assert addresses(messages) == [CUSTOMER, DEVELOPER]
    assert f"QC_FAIL: Shop, run {run.pk}: " in messages[0]["Subject"]
    for kind in ("plain", "html"):
        content = body(messages[0], kind)
        for fact in ["Fork", "2027-03-01 08:00 UTC", DEVELOPER]:
            assert fact in content
        assert "https://qc.example.com/o/acme/robots/shop/" in content
        assert f"https://qc.example.com/o/acme/runs/{run.pk}/" in content
        assert all(check.metric in content for check in run.main_checks)
        assert "title:median" not in content
    lead, table = body(messages[0]).split("Metrics, failures first")
    assert all(finding.message in lead for finding in run.findings)
    assert table.index("price_cnt") < table.index("title_cnt")


def test_a_failed_run_alerts_with_its_cause(unreadable, new_mail):
    run = unreadable()
    messages = new_mail()
    assert addresses(messages) == [CUSTOMER, DEVELOPER]
    assert "FAILED" in messages[0]["Subject"]
    assert run.first_finding in body(messages[0])


def test_a_good_run_alerts_nobody(trained_robot, upload, new_mail):
    assert upload(products(seed=3)).status == "OK"
    assert new_mail() == []


@pytest.mark.parametrize("mode", ["backfill", "trial"])
def test_a_past_or_trial_run_alerts_nobody(unreadable, new_mail, mode):
    assert unreadable(mode=mode).status == "FAILED"
    assert new_mail() == []


def test_a_run_alerts_once_however_often_it_is_announced(unreadable, new_mail):
    alert_on_run(unreadable())
    assert addresses(new_mail()) == [CUSTOMER, DEVELOPER]


def test_clients_owner_and_last_editor_each_get_one(robot, actors, unreadable, new_mail):
    update_robot(actor=actors["admin"], robot=robot, clients=[CUSTOMER, DEVELOPER])
    unreadable()
    assert addresses(new_mail()) == ["admin@example.com", CUSTOMER, DEVELOPER]


def test_people_who_left_or_cannot_log_in_get_none(robot, members, actors, unreadable, new_mail):
    update_robot(actor=actors["developer"], robot=robot, clients=[CUSTOMER, "viewer@example.com"])
    remove_member(actor=actors["admin"], member=members["customer"])
    members["viewer"].user.is_active = False
    members["viewer"].user.save()
    unreadable()
    assert addresses(new_mail()) == [DEVELOPER]


def test_markup_in_names_stays_text(robot, actors, upload, new_mail, work):
    update_robot(actor=actors["developer"], robot=robot, name="<b>Shop</b> & co")
    for _ in range(3):
        upload([record | {"<script>": 1} for record in products()])
    request_training(actor=actors["developer"], robot=robot)
    work()
    upload(products())

    message = new_mail()[0]
    html = body(message, "html")
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<b>" not in html
    assert "<b>Shop</b> & co" in body(message)


def test_after_three_alerts_the_rest_come_in_one_daily_email(unreadable, new_mail, time_machine):
    runs = [unreadable() for _ in range(5)]
    at_once = new_mail()
    assert addresses(at_once) == [CUSTOMER] * 3 + [DEVELOPER] * 3
    assert ["third alert" in body(message) for message in at_once[:3]] == [False, False, True]

    time_machine.move_to(datetime(2027, 3, 1, 23, 59, tzinfo=UTC))
    assert new_mail() == []
    time_machine.shift(timedelta(minutes=2))
    daily = new_mail()
    assert addresses(daily) == [CUSTOMER, DEVELOPER]
    assert "2 more alerts on 1 Mar 2027" in daily[0]["Subject"]
    for kind in ("plain", "html"):
        listed = [run.get_absolute_url() in body(daily[0], kind) for run in runs]
        assert listed == [False, False, False, True, True]
    assert new_mail() == []

    unreadable()
    assert addresses(new_mail()) == [CUSTOMER, DEVELOPER]


def test_another_cause_still_alerts_at_once(trained_robot, upload, new_mail):
    for count in range(200, 204):
        upload(products(count, without=["price"]))
    assert len(new_mail()) == 6
    upload(products(without=["title"]))
    assert len(new_mail()) == 2


def test_each_robot_has_its_own_three_alerts(organization, actors, unreadable, new_mail):
    for _ in range(4):
        unreadable()
    new_mail()
    other = create_robot(actor=actors["developer"], organization=organization, slug="other")
    unreadable(robot=other)
    assert addresses(new_mail()) == [DEVELOPER]


def test_the_daily_email_skips_someone_who_has_left_since(
    members, actors, unreadable, new_mail, time_machine
):
    for _ in range(4):
        unreadable()
    new_mail()
    remove_member(actor=actors["admin"], member=members["customer"])
    time_machine.shift(timedelta(days=1))
    assert addresses(new_mail()) == [DEVELOPER]
