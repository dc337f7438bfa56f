from datetime import timedelta

import pytest

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.robots.models import Robot
from apps.robots.services import create_robot, update_robot


@pytest.fixture
def create(organization, actors):
    def create_as_developer(slug="books", **settings):
        actor = actors["developer"]
        return create_robot(actor=actor, organization=organization, slug=slug, **settings)

    return create_as_developer


def test_the_creator_owns_a_robot_and_clients_are_named_by_email(create, members, scoped):
    robot = create(clients=["Customer@Example.com", members["customer"]], identity=["url", "url"])
    assert robot.owner == robot.last_editor == members["developer"]
    assert list(robot.clients.all()) == [members["customer"]]
    assert robot.identity == ["url"]


@pytest.mark.parametrize(
    "settings",
    [
        {"slug": "shop"},
        {"slug": "a/b"},
        {"slug": "a\x00"},
        {"name": " "},
        {"name": "x" * 201},
        {"clients": ["outsider@example.com"]},
        {"owner": "outsider@example.com"},
        {"identity": "url"},
        {"expected_interval": timedelta(0)},
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_robot(create, robot, outsider, scoped, settings):
    with pytest.raises(Invalid) as refusal:
        create(**settings)
    assert [refusal.value.field] == list(settings)
    assert Robot.objects.count() == 1


def test_two_organizations_may_use_one_slug(robot, outsider):
    actor = Actor.for_member(outsider)
    assert create_robot(actor=actor, organization=outsider.organization, slug="shop") != robot


def test_any_text_is_stored_and_a_name_is_one_line(create, fresh):
    robot = fresh(create(name="a\x00\r\nb\ud83d", identity=["\x00"], records_at="\ud83d"))
    assert robot.name == "a\ufffd b\ufffd"


def test_only_a_members_real_change_makes_them_last_editor(robot, members, actors, staff):
    update_robot(actor=actors["admin"], robot=robot, name=robot.name)
    assert robot.last_editor == members["developer"]
    update_robot(actor=actors["admin"], robot=robot, name="New")
    update_robot(actor=Actor.for_staff(staff), robot=robot, name="Newer")
    assert (robot.name, robot.last_editor) == ("Newer", members["admin"])
