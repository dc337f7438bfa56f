from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.keys import create_key
from apps.accounts.models import Deletion
from apps.accounts.services import add_member, create_organization
from apps.alerts.outbox import queue_email
from apps.alerts.webhooks import create_webhook, send_test
from apps.approvals.models import Snapshot, SnapshotTest
from apps.approvals.rules import set_rules
from apps.entities.models import DefaultReview, GroupReview, RunResolution
from apps.qc.models import Thresholds
from apps.robots.services import create_robot
from apps.runs.services import upload_run
from tests.samples import PASSWORD, jsonl


def page(model, name, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=args)


def add_one_of_everything(number):
    organization = create_organization(actor=Actor.system(), slug=f"org{number}")
    there = {"actor": Actor.system(), "organization": organization}
    member = add_member(**there, email=f"admin{number}@example.com", role="admin")
    create_key(**there, name="ci", role="admin", creator=member)
    robot = create_robot(**there, slug="shop", name="<b>Shop</b>", owner=member)
    run = upload_run(actor=Actor.system(), robot=robot, files=[jsonl([], "<b>.jsonl")])
    rules = [{"rule": "required", "field": "<b>"}]
    version = set_rules(actor=Actor.system(), robot=robot, rules=rules)
    made = {"finished_at": run.finished_at, "rows": 0, "rules_document": version.document}
    snapshot = Snapshot(organization=organization, robot=robot, run=run, note="<b>", **made)
    snapshot.save()
    test = {"position": 0, "result": "failed", "explanation": "<b>"}
    SnapshotTest(organization=organization, snapshot=snapshot, **test).save()
    Thresholds(organization=organization, robot=robot).save()
    RunResolution(organization=organization, robot=robot, run=run, error="<b>").save()
    review = {"organization": organization, "robot": robot, "key": "k"}
    GroupReview(**review, same=True, pairs=[["<b>", "b"]], summary="<b>").save()
    DefaultReview(**review, field="<b>", value="<b>", kind="common").save()
    webhook = create_webhook(**there, name="<b>", url="https://example.com/<b>")
    send_test(actor=Actor.system(), webhook=webhook)
    letter = dict.fromkeys(["subject", "text", "html", "key"], "<b>Broken</b>")
    queue_email(organization=organization, recipients=[member.email], **letter)
    Deletion.objects.create(former_id=0, slug="gone", requested_by="<b>", due_at=None)


def test_admin_has_no_login_form_of_its_own(client, staff):
    login = {"username": staff.email, "password": PASSWORD}
    assert client.post("/admin/login/", login).url == "/accounts/login/?next=/admin/"
    login_page = client.get("/admin/runs/run/", follow=True).redirect_chain[-1][0]
    assert login_page == "/accounts/login/?next=/admin/runs/run/"
    response = client.post(login_page, {"login": staff.email, "password": PASSWORD}, follow=True)
    assert "Select run to view" in response.text


def test_the_queue_has_no_pages(desk):
    assert desk.get("/admin/django_q/schedule/add/").status_code == 404


def test_every_page_opens_and_shows_text_as_text(desk):
    add_one_of_everything(1)
    for model in admin.site._registry:
        with scopes_disabled():
            pk = model.objects.first().pk
        lists = [page(model, "changelist") + query for query in ("", "?q=1", "?q=shop", "?o=-5")]
        for url in [*lists, page(model, "change", pk), page(model, "history", pk)]:
            response = desk.get(url)
            assert response.status_code == 200, url
            assert "<b>" not in response.text


def test_no_list_makes_a_query_per_row(desk):
    def queries(model):
        with CaptureQueriesContext(connection) as made:
            desk.get(page(model, "changelist"))
        return len(made)

    add_one_of_everything(1)
    add_one_of_everything(2)
    few = {model: queries(model) for model in admin.site._registry}
    for number in range(3, 6):
        add_one_of_everything(number)
    assert {model: queries(model) for model in admin.site._registry} == few


def test_the_audit_trail_keys_outbox_runs_snapshots_and_rules_cannot_be_edited(desk):
    add_one_of_everything(1)
    for model in admin.site._registry:
        if model.__name__ in (
            "AuditEntry",
            "ApiKey",
            "OutboxEmail",
            "Run",
            "Snapshot",
            "RuleVersion",
        ):
            with scopes_disabled():
                pk = model.objects.first().pk
            for url in (page(model, "add"), page(model, "change", pk), page(model, "delete", pk)):
                assert desk.post(url, {"post": "yes"}).status_code == 403
