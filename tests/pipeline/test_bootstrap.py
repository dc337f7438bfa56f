import io

import pytest
from django.core.management import CommandError, call_command

from apps.accounts.keys import authenticate_key
from apps.accounts.models import Organization, User
from tests.samples import PASSWORD

pytestmark = pytest.mark.django_db


def bootstrap(*arguments, org="acme", email="Admin@Example.com"):
    printed = io.StringIO()
    call_command("bootstrap", f"--org={org}", f"--email={email}", *arguments, stdout=printed)
    return printed.getvalue().splitlines()


def test_the_last_line_is_an_api_key_of_the_new_admin():
    lines = bootstrap(f"--password={PASSWORD}")
    key = authenticate_key(lines[-1])
    user = key.created_by.user
    assert (key.organization.slug, key.role, key.created_by.role) == ("acme", "admin", "admin")
    assert (user.email, user.is_staff) == ("admin@example.com", False)
    assert user.check_password(PASSWORD)
    assert PASSWORD not in "".join(lines)


def test_a_new_login_with_no_password_is_given_one():
    (line,) = [line for line in bootstrap() if line.startswith("Password: ")]
    assert User.objects.get().check_password(line.removeprefix("Password: "))


def test_a_second_call_keeps_the_organization_the_password_and_the_first_key():
    first = bootstrap(f"--password={PASSWORD}")[-1]
    second = bootstrap("--staff", org="ACME")[-1]
    assert authenticate_key(first).organization == authenticate_key(second).organization
    user = User.objects.get()
    assert user.check_password(PASSWORD)
    assert user.is_staff


def test_an_existing_member_becomes_an_admin(members, fresh):
    bootstrap(email="viewer@example.com")
    assert fresh(members["viewer"]).role == "admin"


@pytest.mark.parametrize(
    ("options", "cause"), [({"org": "two words"}, "Slug"), ({"email": "nobody"}, "Email")]
)
def test_bad_input_is_named_and_creates_nothing(options, cause):
    with pytest.raises(CommandError, match=cause):
        bootstrap(**options)
    assert not Organization.objects.exists()
    assert not User.objects.exists()
