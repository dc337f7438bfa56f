from allauth.account.models import EmailAddress

from apps.accounts.access import members_of
from apps.accounts.keys import authenticate_key, create_key
from apps.accounts.models import Organization, User
from tests.admin.conftest import submit
from tests.samples import PASSWORD


def roles(organization):
    return {member.email: member.role for member in members_of(organization)}


def new_member(row, email, role):
    prefix = f"member_set-{row}"
    return {"member_set-TOTAL_FORMS": row + 1, f"{prefix}-email": email, f"{prefix}-role": role}


def test_staff_create_an_organization_with_its_first_admin(desk, audited):
    typed = {"name": "Acme", "slug": "acme", **new_member(0, "Admin@Example.com", "admin")}
    assert submit(desk, "/admin/accounts/organization/add/", typed).status_code == 302
    organization = Organization.objects.get()
    assert organization.data_qc_enabled
    assert roles(organization) == {"admin@example.com": "admin"}
    assert audited() == ["organization.created", "member.added"]


def test_staff_switch_data_qc_and_hand_an_organization_over(desk, organization, members, audited):
    typed = {
        "data_qc_enabled": None,
        "member_set-0-role": "customer",
        "member_set-3-DELETE": "on",
        **new_member(4, "next-admin@example.com", "admin"),
    }
    submit(desk, f"/admin/accounts/organization/{organization.pk}/change/", typed)
    assert not Organization.objects.get().data_qc_enabled
    assert roles(organization) == {
        "viewer@example.com": "customer",
        "customer@example.com": "customer",
        "developer@example.com": "developer",
        "next-admin@example.com": "admin",
    }
    assert audited() == [
        "organization.data_qc_switched",
        "member.added",
        "member.role_changed",
        "member.removed",
    ]


def test_a_refusal_is_shown_on_the_form_and_nothing_is_saved(desk, organization, members, audited):
    typed = {"name": "Renamed", "member_set-3-role": "viewer"}
    response = submit(desk, f"/admin/accounts/organization/{organization.pk}/change/", typed)
    assert "An organization needs an admin" in response.text
    assert 'value="Renamed"' in response.text
    assert (Organization.objects.get().name, audited()) == ("Acme", [])


def test_staff_create_a_user_who_can_log_in(desk, client):
    typed = {"email": "New@Example.com", "new_password": PASSWORD}
    submit(desk, "/admin/accounts/user/add/", typed)
    assert client.login(email="new@example.com", password=PASSWORD)
    assert "already" in submit(desk, "/admin/accounts/user/add/", typed).text


def test_a_changed_address_is_audited_and_the_old_one_stops_working(desk, client, members, audited):
    user = members["viewer"].user
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    submit(desk, f"/admin/accounts/user/{user.pk}/change/", {"email": "reader@example.com"})
    assert not client.login(email="viewer@example.com", password=PASSWORD)
    assert client.login(email="reader@example.com", password=PASSWORD)
    assert audited() == ["member.login_changed"]


def test_staff_cannot_lock_themselves_out(desk):
    url = f"/admin/accounts/user/{User.objects.get().pk}/change/"
    assert "lock yourself out" in submit(desk, url, {"is_staff": None}).text
    submit(desk, url, {"new_password": PASSWORD})
    assert desk.get(url).status_code == 200


def test_staff_revoke_a_key(desk, organization, actors, audited):
    key, secret = create_key(
        actor=actors["admin"], organization=organization, name="ci", role="admin"
    )
    assert key.sha256 not in desk.get(f"/admin/accounts/apikey/{key.pk}/change/").text
    desk.post("/admin/accounts/apikey/", {"action": "revoke", "_selected_action": key.pk})
    assert authenticate_key(secret) is None
    assert audited() == ["key.revoked"]
