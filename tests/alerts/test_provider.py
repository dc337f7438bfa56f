"""Postmark's real backend, against a stand-in for its API."""

import base64
import json
from datetime import timedelta
from types import ModuleType

import pytest
from django.test import Client
from django.utils import timezone

from apps.alerts.bounces import PAUSE
from apps.alerts.letters import render_letter
from apps.alerts.models import OutboxEmail
from apps.alerts.outbox import queue_email, send_due
from apps.alerts.urls import tracking_routes
from config.urls import urlpatterns as usual_routes

pytestmark = pytest.mark.usefixtures("scoped")

TO = "customer@example.com"
ACCEPTED = (200, {}, {"ErrorCode": 0, "Message": "OK", "MessageID": "1", "To": TO})


@pytest.fixture
def mail(settings, server, organization, members):
    settings.EMAIL_BACKEND = "anymail.backends.postmark.EmailBackend"
    settings.ANYMAIL = {"POSTMARK_SERVER_TOKEN": "token", "POSTMARK_API_URL": server.url}

    def send(answer=ACCEPTED, **more):
        server.answers = [answer]
        key = str(OutboxEmail.objects.count())
        letter = render_letter("daily", subject="Shop", context={})
        queue_email(organization=organization, recipients=[TO], key=key, **letter, **more)
        send_due()
        return OutboxEmail.objects.filter(key=key).first()

    return send


@pytest.fixture
def report_bounce(mail, settings):
    def report(kind="HardBounce", secret="hook:secret"):
        usual, urls = settings.ROOT_URLCONF, ModuleType("tracking")
        settings.ANYMAIL = settings.ANYMAIL | {"WEBHOOK_SECRET": "hook:secret"}
        urls.urlpatterns = [*tracking_routes(), *usual_routes]
        settings.ROOT_URLCONF = urls
        event = {"RecordType": "Bounce", "Type": kind, "Email": TO, "Description": "No such user"}
        headers = {"Authorization": f"Basic {base64.b64encode(secret.encode()).decode()}"}
        client = Client()
        answer = client.post("/postmark/tracking/", event, "application/json", headers=headers)
        settings.ROOT_URLCONF = usual
        return answer.status_code

    return report


def test_an_email_goes_out_with_a_link_to_the_choices(mail, server):
    assert mail().state == "sent"
    ((headers, body),) = server.requests
    assert headers["X-Postmark-Server-Token"] == "token"
    assert all("/email-choices/" in json.loads(body)[part] for part in ("TextBody", "HtmlBody"))


def test_a_refusal_is_final(mail):
    message = (
        f"You tried to send to an inactive recipient. Found inactive addresses: {TO}. Inactive"
    )
    assert mail((422, {}, {"ErrorCode": 406, "Message": message})).state == "given up"


def test_a_rate_limit_is_waited_out(mail, server, time_machine, fresh):
    email = mail((429, {"Retry-After": "600"}, {}))
    server.answers = [ACCEPTED]
    for wait, state in [(500, "waiting"), (101, "sent")]:
        time_machine.move_to(timezone.now() + timedelta(seconds=wait))
        send_due()
        assert fresh(email).state == state


def test_tracking_is_not_mounted_without_its_secret(mail):
    assert tracking_routes() == []


def test_a_soft_bounce_or_a_wrong_secret_pauses_nothing(mail, report_bounce):
    assert (report_bounce("SoftBounce"), report_bounce(secret="hook:typo")) == (200, 400)
    assert mail().state == "sent"


def test_a_bounce_is_shown_to_admins_and_pauses_the_address(
    mail, report_bounce, server, client, members, time_machine
):
    assert report_bounce() == 200
    assert (mail().state, server.requests) == ("given up", [])
    for role in ("viewer", "admin"):
        client.force_login(members[role].user)
        assert ("No such user" in client.get("/o/acme/members/").text) == (role == "admin")
    client.post(f"/o/acme/members/{members['customer'].pk}/resume-email/")
    assert mail().state == "sent"
    report_bounce()
    time_machine.move_to(timezone.now() + PAUSE)
    assert mail().state == "sent"


def test_a_person_gets_only_the_topics_that_they_chose(mail, client, members):
    client.force_login(members["customer"].user)
    assert client.get("/email-choices/").text.count(" checked") == 5
    client.post("/email-choices/", {"organization": "acme", "topics": ["deliveries"]})
    assert mail(topic="alerts") is None
    assert mail(topic="deliveries").state == "sent"
