import json
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from apps.accounts.errors import Invalid
from apps.accounts.models import AuditEntry
from apps.alerts import posting
from apps.alerts.events import announce
from apps.alerts.outbox import send_due
from apps.alerts.posting import is_refused_address, post_due
from apps.alerts.webhooks import create_webhook, send_again, update_webhook
from apps.approvals.rules import set_rules

pytestmark = pytest.mark.usefixtures("scoped")


@pytest.fixture
def add(organization, actors, server, settings):
    settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE = True
    given = {"actor": actors["admin"], "organization": organization, "name": "Ops"}
    return lambda **more: create_webhook(**given | {"url": f"{server.url}/hush"} | more)


@pytest.fixture
def tell(organization):
    given = {"organization": organization, "event": "run.failed", "key": "1", "title": "Größe"}
    return lambda **more: announce(**given | {"text": "", "url": "/o/", "data": {}} | more)


def test_a_chosen_event_is_posted_once_with_a_valid_signature(
    add, tell, server, other_organization
):
    webhook = add(events=["run.failed"])
    tell(), tell(), tell(event="run.ok"), tell(organization=other_organization, key="2")
    send_due()
    assert server.requests == []  # mail's sender never waits for an endpoint
    post_due()
    ((headers, body),) = server.requests
    payload = Verifier(webhook.secret).verify(body, headers)
    assert (payload["type"], payload["title"]) == ("run.failed", "Größe")


def test_a_delivery_is_announced(add, server, robot, actors, upload):
    add(events=["snapshot.delivered"])
    set_rules(actor=actors["admin"], robot=robot, rules=[{"rule": "min_records", "threshold": 1}])
    run = upload()
    post_due()
    ((_, body),) = server.requests
    assert json.loads(body)["data"]["run"] == run.pk


def test_users_text_stays_text_in_slack(add, tell, server):
    add(kind="slack")
    tell(title="<!channel> & *co*", text="<" * 4000)
    post_due()
    payload = json.loads(server.requests[0][1])
    title, text, _ = (block["text"] for block in payload["blocks"])
    assert payload["text"] == title["text"] == "&lt;!channel&gt; &amp; *co*"
    assert (text["type"], len(text["text"])) == ("plain_text", 3000)


def test_a_retry_honours_retry_after_and_keeps_its_id(add, tell, server, time_machine):
    webhook = add()
    server.answers = [(429, {"Retry-After": "120"}, {}), (503, {}, {})]
    tell()
    for wait, requests in [(0, 1), (100, 1), (21, 2), (11, 3)]:
        time_machine.move_to(timezone.now() + timedelta(seconds=wait))
        post_due()
        assert len(server.requests) == requests
    assert webhook.messages.get().state == "sent"
    assert len({headers["webhook-id"] for headers, _ in server.requests}) == 1


def test_a_redirect_is_not_followed_and_can_be_sent_again(add, tell, server, actors):
    webhook = add()
    server.answers = [(307, {"Location": f"{server.url}/elsewhere"}, {})]
    tell()
    post_due()
    assert (len(server.requests), webhook.messages.get().state) == (1, "given up")
    send_again(actor=actors["admin"], webhook=webhook)
    post_due()
    assert webhook.messages.get().state == "sent"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_by_default_a_loopback_server_gets_no_request(add, tell, server, settings, host):
    webhook = add(url=f"http://{host}:{server.server_port}/")
    settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE = False
    tell()
    post_due()
    assert server.requests == []
    assert webhook.messages.get().last_error == posting.PRIVATE
    with pytest.raises(Invalid, match="private or loopback"):
        add()


@pytest.mark.parametrize(
    "address",
    ["10.0.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "::ffff:10.0.0.1", "fd00::1"],
)
def test_the_address_check_refuses_private_classes(address):
    assert is_refused_address(address)


def test_a_slow_endpoint_costs_one_wait_and_leaks_no_secret(
    add, tell, server, monkeypatch, caplog, actors
):
    monkeypatch.setattr(posting, "TIMEOUT", (1, 0.3))
    webhook = update_webhook(actor=actors["admin"], webhook=add(), name="Slow")
    server.may_answer.clear()
    tell(), tell(key="2")
    post_due()
    assert sorted(message.attempts for message in webhook.messages.all()) == [0, 1]
    kept = f"{caplog.text} {list(AuditEntry.objects.values())} {list(webhook.messages.values())}"
    assert "did not answer in time" in kept
    assert "hush" not in kept and webhook.secret not in kept
