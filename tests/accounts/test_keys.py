import pytest

from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden
from apps.accounts.keys import authenticate_key, create_key, revoke_key
from apps.accounts.models import ApiKey, AuditEntry
from apps.accounts.roles import Permission
from apps.accounts.services import change_role, remove_member


@pytest.fixture
def issued(organization, actors):
    return create_key(actor=actors["admin"], organization=organization, name="CI", role="developer")


def test_a_key_acts_with_its_own_role(issued):
    actor = Actor.for_key(authenticate_key(issued[1]))
    assert actor.may(Permission.MANAGE_RUNS)
    assert not actor.may(Permission.MANAGE_KEYS)


def test_the_secret_is_stored_nowhere(issued, scoped):
    assert issued[1] not in str([*ApiKey.objects.values(), *AuditEntry.objects.values()])


def test_only_the_whole_secret_opens(issued):
    for wrong in ("", issued[1][:-1], issued[0].sha256, "\x00\ud83d"):
        assert authenticate_key(wrong) is None


def test_a_revoked_key_is_dead(issued, actors):
    revoke_key(actor=actors["admin"], key=issued[0])
    assert authenticate_key(issued[1]) is None


def test_a_key_dies_with_its_creators_membership(issued, members):
    change_role(actor=Actor.system(), member=members["viewer"], role="admin")
    remove_member(actor=Actor.system(), member=members["admin"])
    assert authenticate_key(issued[1]) is None


def test_a_key_dies_with_its_creators_login(issued, members):
    members["admin"].user.is_active = False
    members["admin"].user.save()
    assert authenticate_key(issued[1]) is None


def test_a_key_is_demoted_with_its_creator(issued, organization, members):
    change_role(actor=Actor.system(), member=members["viewer"], role="admin")
    change_role(actor=Actor.system(), member=members["admin"], role="viewer")
    with pytest.raises(Forbidden, match="creator"):
        Actor.for_key(authenticate_key(issued[1])).require(Permission.MANAGE_RUNS, organization)
