import pytest
from django.http import Http404
from django_scopes import ScopeError

from apps.accounts import services
from apps.accounts.access import access_member, access_membership
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.accounts.models import Member
from tests.samples import PASSWORD


def test_tenant_rows_cannot_be_read_outside_a_scope(members):
    with pytest.raises(ScopeError):
        Member.objects.count()


def test_another_organizations_objects_are_not_found(organization, members, outsider):
    assert access_membership(members["viewer"].user, "acme") == members["viewer"]
    for slug in ("acme", "a\x00b"):
        with pytest.raises(Http404):
            access_membership(outsider.user, slug)
    for member_id in (outsider.pk, "x", 10**30):
        with pytest.raises(Http404):
            access_member(organization, member_id)


def test_a_person_has_one_login_across_organizations(organization, actors, outsider):
    member = services.add_member(
        actor=actors["admin"],
        organization=organization,
        email=" Outsider@EXAMPLE.com",
        role="viewer",
    )
    assert member.user == outsider.user
    assert member.user.check_password(PASSWORD)


@pytest.mark.parametrize(
    ("email", "role", "field"),
    [
        ("viewer@example.com", "viewer", "email"),
        ("no address", "viewer", "email"),
        ("a\x00@example.com", "viewer", "email"),
        ("new@example.com", "owner", "role"),
    ],
)
def test_a_bad_new_member_is_refused_by_field(organization, actors, email, role, field):
    with pytest.raises(Invalid) as refusal:
        services.add_member(
            actor=actors["admin"], organization=organization, email=email, role=role
        )
    assert refusal.value.field == field


def test_an_admin_cannot_choose_another_persons_password(organization, actors):
    with pytest.raises(Forbidden):
        services.add_member(
            actor=actors["admin"],
            organization=organization,
            email="new@example.com",
            role="viewer",
            password=PASSWORD,
        )


def test_the_last_admin_stays(members, actors, fresh):
    with pytest.raises(WrongState):
        services.remove_member(actor=actors["admin"], member=members["admin"])
    with pytest.raises(WrongState):
        services.change_role(actor=actors["admin"], member=members["admin"], role="viewer")
    services.change_role(actor=actors["admin"], member=members["viewer"], role="admin")
    services.change_role(actor=actors["admin"], member=members["admin"], role="viewer")
    assert fresh(members["admin"]).role == "viewer"


def test_a_robot_outlives_its_owner(robot, members, actors, fresh):
    services.remove_member(actor=actors["admin"], member=members["developer"])
    assert fresh(robot).owner == members["admin"]


def test_only_staff_work_the_paid_switch(organization, actors, staff, fresh):
    with pytest.raises(Forbidden):
        services.switch_data_qc(actor=actors["admin"], organization=organization, enabled=False)
    assert fresh(organization).data_qc_enabled
    services.switch_data_qc(actor=Actor.for_staff(staff), organization=organization, enabled=False)
    assert not fresh(organization).data_qc_enabled


@pytest.mark.parametrize("slug", ["acme", "two words", ""])
def test_an_organization_needs_a_free_and_valid_slug(organization, slug):
    with pytest.raises(Invalid):
        services.create_organization(actor=Actor.system(), slug=slug, name="Name")
