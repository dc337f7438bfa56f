import re

from allauth.account.models import EmailAddress

from apps.accounts.models import User
from apps.accounts.services import add_member
from tests.samples import PASSWORD


def test_an_email_logs_in_whatever_its_letter_case(client, members):
    client.post("/accounts/login/", {"login": "Viewer@Example.COM", "password": PASSWORD})
    assert client.session["_auth_user_id"] == str(members["viewer"].user_id)


def test_nobody_can_sign_up(client, db):
    form = {"email": "new@example.com", "password1": PASSWORD, "password2": PASSWORD}
    client.post("/accounts/signup/", form)
    assert not User.objects.exists()


def test_nobody_can_take_an_address_that_is_not_theirs(client, members):
    client.force_login(members["viewer"].user)
    client.post("/accounts/email/", {"email": "boss@example.com", "action_add": ""})
    assert not EmailAddress.objects.filter(email="boss@example.com").exists()


def test_a_new_member_sets_a_password_by_email(client, organization, actors, mailoutbox, fresh):
    member = add_member(
        actor=actors["admin"], organization=organization, email="new@example.com", role="viewer"
    )
    client.post("/accounts/password/reset/", {"email": "new@example.com"})
    link = re.search(r"/accounts/password/reset/key/\S+", mailoutbox[-1].body)[0]
    client.post(client.get(link).url, {"password1": PASSWORD, "password2": PASSWORD})
    assert fresh(member.user).check_password(PASSWORD)
