from datetime import timedelta

import pytest
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.models import Member
from apps.approvals.rules import set_rules
from apps.portal.monitoring import usual_interval
from apps.robots.models import Robot
from apps.robots.services import create_robot

DAY = timedelta(days=1)


def test_each_person_lands_on_the_home_for_their_roles(signed_in, members, other_organization):
    assert signed_in("developer").get("/").url == "/o/acme/"
    assert signed_in("customer").get("/").url == "/o/acme/datasets/"
    for role in ("developer", "customer"):
        Member.objects.create(
            organization=other_organization, user=members[role].user, role="viewer"
        )
    assert signed_in("developer").get("/").url == "/robots/"
    assert signed_in("customer").get("/").url == "/datasets/"


def test_all_robots_are_those_of_ones_organizations_late_first(developer, robot, members, outsider):
    other = outsider.organization
    theirs = create_robot(actor=Actor.for_member(outsider), organization=other, slug="zebra")
    assert "zebra" not in developer.get("/robots/").text + developer.get("/datasets/").text

    Member.objects.create(organization=other, user=members["developer"].user, role="viewer")
    refused = developer.post("/robots/", {"robot": theirs.pk, "interval": "1 day"}, follow=True)
    assert "your role may not" in refused.text

    with scopes_disabled():
        Robot.objects.filter(pk=theirs.pk).update(expected_interval=DAY, late_at=timezone.now())
    rows = developer.get("/robots/").context["rows"]
    assert [row.robot.slug for row in rows] == ["zebra", "shop"]
    assert "expected every day" in rows[0].step.cause
    assert "zebra" not in developer.get("/robots/?mine=1").text


def test_bulk_monitoring_trains_and_schedules_those_that_are_ready(
    developer, robot, history, actors, work, fresh
):
    create_robot(actor=actors["admin"], organization=robot.organization, slug="empty")
    mistyped = developer.post("/o/acme/monitor/", {"all": "", "interval": "soon"}, follow=True)
    assert "Nothing changed" in mistyped.text

    page = developer.post("/o/acme/monitor/", {"all": ""}, follow=True).text
    work()

    assert "Training started: 1 robot." in page
    assert "fewer than 5 OK runs: 1 robot." in page
    assert fresh(robot).expected_interval == DAY
    rows = developer.get("/o/acme/?show=unmonitored").context["rows"]
    assert [row.robot.slug for row in rows] == ["empty"]


@pytest.mark.parametrize(
    ("hours", "expected"),
    [([0, 25, 48], DAY), ([0, 24, 96, 120], 3 * DAY), ([0, 0.01, 0.02], None), ([0, 24], None)],
)
def test_a_suggested_interval_would_have_raised_no_alarm(hours, expected):
    now = timezone.now()
    assert usual_interval([now + timedelta(hours=each) for each in hours]) == expected


def test_a_customer_sees_the_latest_delivery_and_its_age(signed_in, robot, actors, upload):
    set_rules(actor=actors["developer"], robot=robot, rules=[{"rule": "required", "field": "url"}])
    upload(finished_at=timezone.now() - 3 * DAY)
    with scopes_disabled():
        Robot.objects.update(expected_interval=DAY)

    page = signed_in("customer").get("/", follow=True).text

    assert "Overdue" in page
    assert "The last delivery had no failed test" in page
    assert "latest/download/" in page
    assert "latest/download/" not in signed_in("viewer").get("/", follow=True).text
