from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.keys import create_key
from apps.robots.services import create_robot
from tests.samples import products


def test_an_empty_organization_says_what_each_role_can_do(signed_in):
    assert "New robot" in signed_in("developer").get("/", follow=True).text
    assert "Ask a developer" in signed_in("viewer").get("/", follow=True).text


def test_a_person_with_no_organization_is_told_so(client, staff):
    client.force_login(staff)
    assert "not in an organization yet" in client.get("/").text


def test_a_broken_robot_comes_first_with_its_cause(developer, trained_robot, upload, actors):
    create_robot(actor=actors["admin"], organization=trained_robot.organization, slug="aardvark")
    broken = upload(products(without=["price"]))
    upload(mode="trial")
    upload(wait=False)

    response = developer.get("/o/acme/")

    assert [(row.robot.slug, row.robot.latest_id) for row in response.context["rows"]] == [
        ("shop", broken.pk),
        ("aardvark", None),
    ]
    assert "price" in response.text
    assert [tile["count"] for tile in response.context["tiles"]] == [1, 0, 0, 2, 0]
    assert "aardvark" not in developer.get("/o/acme/?show=broken").text
    assert "robots/shop" not in developer.get("/o/acme/?q=AARD%00").text


def test_ok_without_thresholds_is_never_green(developer, robot, upload):
    run = upload()
    for url in ("/o/acme/", robot.get_absolute_url(), run.get_absolute_url()):
        page = developer.get(url).text
        assert "Not checked</span>" in page
        assert "badge good" not in page
        assert 'class="good"' not in page


def test_pages_make_no_query_per_row(signed_in, robot, upload, actors, make_member, organization):
    admin, run = signed_in("admin"), upload()
    urls = ["/o/acme/", "/o/acme/members/", "/o/acme/keys/", run.get_absolute_url()]
    urls += ["/robots/", "/datasets/", "/o/acme/datasets/", "/o/acme/?show=unmonitored"]
    urls += [robot.get_absolute_url(), f"{robot.get_absolute_url()}edit/"]

    def grow(name):
        by = {"actor": actors["admin"], "organization": organization}
        member = make_member(organization, "customer", f"{name}@example.com")
        robot.clients.through.objects.create(robot=robot, member=member)
        create_key(name=name, role="viewer", **by)
        upload(robot=create_robot(slug=name, **by), wait=False)
        upload(wait=False)

    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert admin.get(url).status_code == 200
        return len(queries)

    grow("first")
    before = [count(url) for url in urls]
    for name in ("second", "third", "fourth"):
        grow(name)
    assert [count(url) for url in urls] == before
