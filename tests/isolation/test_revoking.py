"""Access that is taken away is gone at the next request, and in the mail that still waits."""

import pytest
from django.test import Client
from django_scopes import scope

from apps.accounts.actors import Actor
from apps.accounts.invitations import create_invitation, revoke_invitation
from apps.accounts.keys import revoke_key
from apps.accounts.services import change_role, remove_member
from apps.accounts.users import save_user
from apps.alerts.notifications import notify
from apps.alerts.outbox import send_due
from apps.pipeline.inviting import invite
from tests.isolation.routes import ROUTES, Door
from tests.isolation.visiting import attempt, urls, visitor

SYSTEM = Actor.system()


def remove(member):
    remove_member(actor=SYSTEM, member=member)


def deactivate(member):
    save_user(actor=SYSTEM, user=member.user, is_active=False)


def demote(member):
    change_role(actor=SYSTEM, member=member, role="viewer")


def tell(member):
    letter = dict.fromkeys(["subject", "text", "html"], "Confidential")
    news = dict.fromkeys(["key", "headline", "detail", "url"], "Confidential")
    with scope(organization=member.organization):
        notify(organization=member.organization, recipients=[member], letter=letter, **news)


@pytest.fixture
def leaver(organization, members, make_member):
    return make_member(organization, "admin", "leaver@example.com")


def test_an_open_session_and_a_key_lose_every_page_call_and_download(
    acme, organization, make_member
):
    for take_away in (remove, deactivate, demote):
        member = make_member(organization, "admin", f"{take_away.__name__}@example.com")
        client = visitor(member)
        tell(member)
        for url in ("/notifications/", "/o/acme/keys/", "/api/v1/keys/"):
            assert "Confidential" in client.get(url).text
        take_away(member)
        for name, url, arguments in urls(acme):
            route = ROUTES[name]
            allowed = route.methods.get("GET")
            if route.door not in (Door.SESSION, Door.KEY) or not allowed:
                continue
            if take_away is demote:
                assert "viewer" in allowed or attempt(client, "GET", url).status == 403, url
                continue
            answer = attempt(client, "GET", url)
            assert not answer.leaks, url
            if route.door is Door.KEY:
                assert answer.status == 401, url
            elif take_away is deactivate:
                assert answer.asks_to_log_in, url
            elif arguments:
                assert answer.status == 404, url


def test_a_revoked_key_cannot_even_repeat_a_call(leaver):
    client = visitor(leaver)
    call = {"path": "/api/v1/robots/", "data": {"slug": "a"}, "headers": {"Idempotency-Key": "1"}}
    assert client.post(**call).status_code == 201
    with scope(organization=leaver.organization):
        revoke_key(actor=SYSTEM, key=leaver.api_keys.get())
    assert client.post(**call).status_code == 401


@pytest.mark.parametrize("take_away", [remove, deactivate])
def test_mail_that_waits_for_them_is_not_sent(take_away, leaver, members, mailoutbox):
    tell(leaver), tell(members["viewer"])
    take_away(leaver)
    send_due()
    assert [mail.to for mail in mailoutbox] == [["viewer@example.com"]]


@pytest.mark.parametrize("take_away", [remove, deactivate, demote])
def test_their_invitations_stop_working_and_are_not_mailed(take_away, leaver, client, mailoutbox):
    by = {"actor": Actor.for_member(leaver), "organization": leaver.organization, "role": "admin"}
    _, token = create_invitation(**by, email="way-back@example.com")
    invite(**by, email="friend@example.com")
    assert client.get(f"/invitations/{token}/").status_code == 200
    take_away(leaver)
    assert client.get(f"/invitations/{token}/").status_code in (404, 410)
    send_due()
    assert mailoutbox == []


def test_a_revoked_invitation_is_not_mailed(organization, mailoutbox):
    by = {"actor": SYSTEM, "organization": organization, "role": "viewer"}
    invite(**by, email="meant@example.com")
    revoke_invitation(actor=SYSTEM, invitation=invite(**by, email="mistyped@example.com"))
    send_due()
    assert [mail.to for mail in mailoutbox] == [["meant@example.com"]]


@pytest.mark.parametrize("change", [{"is_staff": False}, {"is_active": False}, {"password": "new"}])
def test_staff_lose_django_admin(change, staff):
    client = Client()
    client.force_login(staff)
    assert client.get("/admin/runs/run/").status_code == 200
    save_user(actor=SYSTEM, user=staff, **change)
    assert attempt(client, "GET", "/admin/runs/run/").asks_to_log_in
