import re

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_scopes import scope

from apps.accounts.access import members_of
from apps.accounts.actors import Actor
from apps.accounts.keys import create_key
from apps.accounts.models import Organization
from apps.alerts.models import OutboxEmail
from apps.alerts.outbox import send_due
from apps.pipeline.dying import fail_run
from apps.runs.live import open_run
from tests.samples import PASSWORD


def test_a_sent_invitation_keeps_no_link_and_has_no_footer(signed_in, mailoutbox):
    signed_in("admin").post("/o/acme/members/", {"email": "new@example.com", "role": "viewer"})
    send_due()
    (mail,) = mailoutbox
    assert "/invitations/" in mail.body
    assert "email-choices" not in mail.body
    assert "which emails" not in mail.alternatives[0][0]
    assert list(OutboxEmail._base_manager.values_list("text", "html")) == [("", "")]


def test_a_removed_owner_loses_access_and_queued_mail_and_the_robot_passes_on(
    signed_in, developer, members, robot, mailoutbox, fresh
):
    queue_alert(robot)
    signed_in("admin").post(f"/o/acme/members/{members['developer'].pk}/remove/")
    send_due()
    assert [mail.to for mail in mailoutbox] == [["customer@example.com"]]
    assert developer.get("/o/acme/").status_code == 404
    assert fresh(robot).owner == members["admin"]


def test_the_last_admin_is_neither_removed_nor_demoted(signed_in, members, fresh):
    for action in ("remove", "role"):
        url = f"/o/acme/members/{members['admin'].pk}/{action}/"
        page = signed_in("admin").post(url, {"role": "viewer"}, follow=True)
        assert "needs an admin" in page.text
    assert fresh(members["admin"]).role == "admin"


@pytest.mark.parametrize("page", ["members", "settings", "new-organization", "audit"])
def test_only_an_admin_manages_the_organization(developer, page):
    assert developer.post(f"/o/acme/{page}/").status_code == 403


def test_each_person_is_mailed_in_their_own_time_zone(developer, robot, mailoutbox):
    developer.post("/account/", {"time_zone": "Asia/Tokyo"})
    queue_alert(robot)
    send_due()
    zones = {mail.to[0]: re.search(r"Started: .* (\w+)", mail.body)[1] for mail in mailoutbox}
    assert zones == {"developer@example.com": "JST", "customer@example.com": "UTC"}


def test_a_new_organization_has_the_developers_and_no_customer(client, actors, organization):
    _, key = create_key(actor=actors["admin"], organization=organization, name="k", role="admin")
    call = {"content_type": "application/json", "headers": {"Authorization": f"Bearer {key}"}}
    wrong = {"name": "Next", "developers": ["customer@example.com"]}
    assert client.post("/api/v1/organizations/", wrong, **call).status_code == 400
    assert client.post("/api/v1/organizations/", {"name": "Next"}, **call).status_code == 201
    joined = {each.email: each.role for each in members_of(Organization.objects.get(slug="next"))}
    assert joined == {"admin@example.com": "admin", "developer@example.com": "developer"}


def test_the_audit_trail_is_filtered_and_in_the_readers_time_zone(signed_in, members):
    admin = signed_in("admin")
    admin.post("/account/", {"time_zone": "Asia/Tokyo"})
    admin.post(f"/o/acme/members/{members['viewer'].pk}/role/", {"role": "customer"})
    page = admin.get("/o/acme/audit/?about=member&q=VIEWER&since=2020-01-01").text
    assert "From viewer to customer" in page
    assert "JST" in page
    for query in ("about=robot", "q=nobody", "until=2020-01-01"):
        assert "No changes to show" in admin.get(f"/o/acme/audit/?{query}").text


@pytest.mark.parametrize("page", ["members", "audit", "new-organization"])
def test_more_people_cost_no_more_queries(signed_in, organization, make_member, page):
    admin, counts = signed_in("admin"), set()
    for n in range(3):
        make_member(organization, "developer", f"developer{n}@example.com")
        admin.post("/o/acme/members/", {"email": f"new{n}@example.com", "role": "viewer"})
        with CaptureQueriesContext(connection) as queries:
            assert admin.get(f"/o/acme/{page}/").status_code == 200
        counts.add(len(queries))
    assert len(counts) == 1


def test_a_password_alone_does_not_open_admin_until_two_factor_is_reset(
    client, staff, organization
):
    TOTP.activate(staff, generate_totp_secret())
    login = {"login": staff.email, "username": staff.email, "password": PASSWORD}
    for url in ("/admin/login/", "/accounts/login/"):
        client.post(url, login)
        assert "_auth_user_id" not in client.session
    call_command("reset_two_factor", staff.email)
    client.cookies.clear()
    client.post("/accounts/login/", login)
    assert "_auth_user_id" in client.session


def test_five_wrong_passwords_pause_a_login(client, members):
    for password in [*["wrong"] * 5, PASSWORD]:
        page = client.post("/accounts/login/", {"login": "admin@example.com", "password": password})
    assert "Too many failed login attempts" in page.text


def queue_alert(robot):
    with scope(organization=robot.organization):
        actor = Actor.for_member(robot.owner)
        fail_run(actor=actor, run=open_run(actor=actor, robot=robot), reason="Blocked")
