import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.keys import create_key
from apps.accounts.models import Invitation, User
from apps.alerts.outbox import send_due
from tests.api.conftest import Api, refused
from tests.samples import PASSWORD

CHOSEN = {"password1": "a long new phrase", "password2": "a long new phrase"}


@pytest.fixture
def invite(api, mailoutbox):
    def link_mailed_to(email="new@example.com", by=api):
        answer = by.post("invitations/", {"email": email, "role": "Developer"})
        assert answer.status_code == 201
        send_due()
        assert mailoutbox[-1].to == [email.lower()]
        link, token = re.search(r"(/invitations/(\S+)/)", mailoutbox[-1].body).groups()
        assert token not in answer.text + str(list(Invitation._base_manager.values()))
        return link

    return link_mailed_to


def roles_of(api, email):
    return [member["role"] for member in api.get("members/", {"email": email}).json()["results"]]


def test_a_new_person_sets_a_password_and_the_link_works_once(api, invite, client):
    link = invite("New@Example.com")
    assert "Join Acme" in client.get(link).text
    assert "too common" in client.post(link, dict.fromkeys(CHOSEN, "password")).text
    assert "differ" in client.post(link, CHOSEN | {"password2": "another"}).text
    assert roles_of(api, "new@example.com") == []
    assert "You have joined Acme" in client.post(link, CHOSEN, follow=True).text
    assert roles_of(api, "new@example.com") == ["developer"]
    assert User.objects.get(email="new@example.com").check_password(CHOSEN["password1"])
    assert Client().post(link, CHOSEN).status_code == 410
    (used,) = api.get("invitations/?state=accepted").json()["results"]
    refused(api.delete(f"invitations/{used['id']}/"), 409)


def test_an_existing_person_must_log_in_and_keeps_their_password(api, invite, client, outsider):
    link = invite(outsider.email)
    assert "Sign in to accept" in client.post(link, CHOSEN).text
    assert roles_of(api, outsider.email) == []
    login = {"login": outsider.email, "password": PASSWORD, "next": link}
    assert client.post("/accounts/login/", login).url == link
    assert client.post(link).url == "/o/acme/"
    assert roles_of(api, outsider.email) == ["developer"]


def test_nobody_else_can_use_the_link(api, invite, client, outsider):
    client.force_login(outsider.user)
    assert client.post(invite(), CHOSEN).status_code == 403
    assert api.get("invitations/?state=pending").json()["count"] == 1


def test_a_link_stops_working_once_replaced_revoked_or_expired(api, invite, client):
    first, second = invite(), invite()
    assert client.post(first, CHOSEN).status_code == 410
    with time_machine.travel(timezone.now() + timedelta(days=7, seconds=1)):
        assert "has expired" in client.post(second, CHOSEN).text
    (pending,) = api.get("invitations/?state=pending").json()["results"]
    assert api.delete(f"invitations/{pending['id']}/").status_code == 204
    assert client.post(second, CHOSEN).status_code == 410
    assert roles_of(api, "new@example.com") == []


def test_a_demoted_admins_invitations_stop_working(api, invite, client, organization, make_member):
    other = make_member(organization, "admin", "second@example.com")
    actor = Actor.for_member(other)
    _, key = create_key(actor=actor, organization=organization, name="k", role="admin")
    link = invite(by=Api(key))
    assert api.patch(f"members/{other.pk}/", {"role": "viewer"}).json()["role"] == "viewer"
    assert client.post(link, CHOSEN).status_code == 410


@pytest.mark.parametrize("email", ["viewer@example.com", "no address", "a" * 300 + "@example.com"])
def test_a_member_or_a_bad_address_is_not_invited(api, email):
    error = refused(api.post("invitations/", {"email": email, "role": "viewer"}), 400)
    assert list(error["fields"]) == ["email"]
