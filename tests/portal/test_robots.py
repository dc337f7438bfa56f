from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.robots.access import access_robot
from apps.robots.spans import format_span, parse_span

NEW = "/o/acme/robots/new/"


def test_a_robot_is_created_with_its_settings(developer, members, organization):
    fields = {
        "name": "Fuel <b>prices</b>",
        "clients": [members["customer"].pk],
        "expected_interval": "Every 6 Hours",
        "identity": 'url, "a,b".id',
    }
    response = developer.post(NEW, fields, follow=True)

    robot = access_robot(organization, "fuel-bpricesb")
    assert (robot.owner, robot.expected_interval) == (members["developer"], timedelta(hours=6))
    assert robot.identity == ["url", '"a,b".id']
    assert "customer@example.com" in response.text
    assert "<b>" not in response.text


@pytest.mark.parametrize(
    ("fields", "culprit"),
    [
        ({"name": "Shop"}, "slug"),
        ({"name": "Магазин"}, "slug"),
        ({"name": "A", "expected_interval": "24"}, "expected_interval"),
        ({"name": "A", "expected_interval": "5 seconds"}, "expected_interval"),
        ({}, "name"),
    ],
)
def test_a_mistake_is_shown_beside_its_field(developer, robot, fields, culprit):
    assert list(developer.post(NEW, fields).context["form"].errors) == [culprit]


def test_another_organizations_member_cannot_be_a_client(developer, outsider):
    response = developer.post(NEW, {"name": "A", "clients": [outsider.pk]})
    assert list(response.context["form"].errors) == ["clients"]
    assert outsider.email not in response.text


def test_editing_changes_the_robot_and_its_last_editor(signed_in, robot, members, fresh):
    fields = {"name": "Store", "owner": members["admin"].pk}
    signed_in("admin").post(f"{robot.get_absolute_url()}edit/", fields)
    robot = fresh(robot)
    assert (robot.name, robot.slug, robot.keep_learning) == ("Store", "shop", False)
    assert robot.owner == robot.last_editor == members["admin"]


def test_five_ok_runs_prompt_a_developer_to_train(developer, signed_in, robot, upload, work):
    url = robot.get_absolute_url()
    for _ in range(5):
        assert "Ready to train" not in developer.get(url).text
        upload()
    assert "Ready to train" in developer.get(url).text
    assert "Ready to train" not in signed_in("customer").get(url).text

    assert "Training." in developer.post(f"{url}train/", follow=True).text
    work()
    assert "Thresholds come from 5 OK runs" in developer.get(url).text


def test_training_with_no_runs_says_why_not(developer, robot):
    response = developer.post(f"{robot.get_absolute_url()}train/", follow=True)
    assert "no OK run to learn from" in response.text


def test_runs_are_paged(developer, robot, upload):
    oldest, *_ = [upload([], wait=False) for _ in range(26)]
    assert list(developer.get(robot.get_absolute_url(), {"page": 2}).context["page"]) == [oldest]


def test_pages_explain_when_data_qc_is_switched_off(developer, trained_robot, history):
    trained_robot.organization.data_qc_enabled = False
    trained_robot.organization.save()
    url = trained_robot.get_absolute_url()
    for page in ("/o/acme/", url, f"{url}thresholds/", history[0].get_absolute_url()):
        text = developer.get(page).text
        assert "Data QC is switched off for Acme" in text
        assert "Train QC params" not in text
        assert "Save changes" not in text


@settings(derandomize=True)
@given(st.integers(1, 10**8))
def test_an_interval_is_read_back_as_it_is_shown(seconds):
    assert parse_span(format_span(timedelta(seconds=seconds))) == timedelta(seconds=seconds)
