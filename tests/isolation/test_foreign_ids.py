"""An admin works in their own organization, but names something of Acme's."""

import pytest
from django.test import Client
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.models import Member
from apps.alerts.models import Notification
from apps.approvals.access import snapshot_of
from apps.approvals.rules import set_rules
from apps.robots.services import create_robot
from tests.admin.conftest import Inputs
from tests.isolation.routes import ROUTES, Door
from tests.isolation.visiting import attempt, urls, visitor
from tests.samples import products

NO_CHOICE = "Select a valid choice"
NO_MEMBER = "is not a member of this organization"
NOTHING = '"count":0'


@pytest.fixture
def own(outsider, upload):
    """The outsider's own robot, with two runs, and a snapshot that waits for an override."""
    actor, organization = Actor.for_member(outsider), outsider.organization
    robot = create_robot(actor=actor, organization=organization, slug="own")
    upload(products(5), actor=actor, robot=robot)
    set_rules(actor=actor, robot=robot, rules=[{"rule": "required", "field": "missing"}])
    run = upload(products(5), actor=actor, robot=robot)
    ids = {"run_id": run.pk, "snapshot_id": snapshot_of(run).pk}
    return {"org": organization.slug, "slug": robot.slug, "object_id": robot.pk, **ids}


def test_no_id_in_a_path_query_body_or_form_reaches_another_organization(
    acme, own, organization, outsider, staff
):
    client, desk = visitor(outsider), Client()
    desk.force_login(staff)
    faults = list(in_paths(client, acme, own, organization))
    for method, url, body, status, says in in_requests(acme, own):
        answer = attempt(client, method, url, body, watching=organization, follow=True)
        # A refusal may repeat what was sent, and nothing more.
        leaks = [word for word in answer.leaks if word not in f"{url} {body}"]
        if leaks or answer.changed or answer.status != status or says not in answer.text:
            faults.append(f"{method} {url} {body}: {answer.status} {leaks} {answer.changed}")
    assert not faults, "\n".join(faults)

    # Staff reach both organizations, but cannot mix them.
    url = f"/admin/robots/robot/{own['object_id']}/change/"
    untouched = Inputs(desk.get(url).text).values
    for field in ("owner", "clients"):
        assert NO_CHOICE in attempt(desk, "POST", url, untouched | {field: acme["member_id"]}).text
    url = f"/admin/accounts/organization/{outsider.organization_id}/change/"
    untouched = Inputs(desk.get(url).text).values
    for change in ({"member_set-0-role": "viewer"}, {"member_set-0-DELETE": "on"}):
        body = untouched | {"member_set-0-id": acme["member_id"], **change}
        answer = attempt(desk, "POST", url, body, watching=organization)
        assert answer.status < 500 and not answer.changed
    url = f"/admin/runs/run/{own['run_id']}/files/{acme['file_id']}/"
    assert attempt(desk, "GET", url).status == 404


def in_paths(client, acme, own, organization):
    """Under their own organization, and then under their own robot, run or snapshot."""
    tried = set()
    for theirs in ({"org": own["org"]}, own):
        for name, url, arguments in urls(acme | theirs):
            route, foreign = ROUTES[name], set(arguments) - {*theirs, "position", "version"}
            if route.door in (Door.SESSION, Door.KEY) and foreign and url not in tried:
                tried.add(url)
                for method in route.methods:
                    answer = attempt(client, method, url, route.body, watching=organization)
                    if answer.status != 404 or answer.leaks or answer.changed:
                        yield f"{method} {url}: {answer.status} {answer.leaks} {answer.changed}"


def in_requests(acme, own):
    """(method, URL, body, status, what the answer says)"""
    with scopes_disabled():
        member = Member.objects.get(pk=acme["member_id"])
        told = list(Notification.objects.filter(member=member).values_list("pk", flat=True))
    assert told
    home, api, email = "/o/other/", "/api/v1/", member.email
    robot, compare = f"{home}robots/own/", f"{home}runs/{own['run_id']}/compare/"
    override = f"snapshots/{own['snapshot_id']}/override/"
    for field, person in [("owner", email), ("clients", [email])]:
        yield "POST", f"{api}robots/", {"slug": "a", field: person}, 400, NO_MEMBER
        yield "PATCH", f"{api}robots/own/", {field: person}, 400, NO_MEMBER
        for url in (f"{home}robots/new/", f"{robot}edit/"):
            yield "POST", url, {"name": "A", field: member.pk}, 200, NO_CHOICE
    for show in ("metrics", "fields", "records"):
        for field in ("with", "number"):
            yield "GET", f"{compare}?show={show}&{field}={acme['run_id']}", None, 200, "no other"
    founding = {"name": "New", "developers": [email]}
    explanations = {"explanations": {acme["test_id"]: "Why"}}
    webhook = {"id": acme["webhook_id"], "name": "Mine", "url": "https://example.com/"}
    monitoring = {"robot": [acme["object_id"], acme["slug"]], "interval": "1 day"}
    yield from [
        ("POST", f"{robot}rules/copy/", {"source": acme["source_id"]}, 404, ""),
        ("POST", f"{api}robots/own/rules/copy/", {"source": "source"}, 404, ""),
        ("POST", f"{robot}entity-settings/undo/", {"undo": "k"}, 404, ""),
        ("POST", f"{home}monitor/", monitoring, 200, ""),
        ("POST", "/robots/", monitoring, 200, ""),
        ("POST", "/email-choices/", {"organization": "acme"}, 404, ""),
        ("POST", f"{api}organizations/", founding, 400, "not a developer or admin here"),
        ("POST", api + override, explanations, 400, "has no test"),
        ("POST", home + override, {f"explanation-{acme['test_id']}": "Why"}, 200, ""),
        ("POST", f"{api}notifications/read/", {"ids": told}, 200, ""),
        ("POST", f"{api}robots/", {"slug": "a", "organization": "acme"}, 400, "organization"),
        ("POST", f"{api}keys/", {"name": "k", "role": "admin", "creator": email}, 400, "creator"),
        ("POST", f"{api}webhooks/", webhook, 201, "Mine"),
        ("PATCH", f"{api}organization/", {"slug": "acme"}, 400, "slug"),
        ("DELETE", f"{api}organization/", {"confirm": "acme"}, 400, "confirm"),
        ("POST", f"{home}data/delete/", {"confirm": "acme"}, 200, "to confirm"),
        ("GET", f"{api}robots/?owner={email}", None, 200, NOTHING),
        ("GET", f"{api}robots/?q=Confidential", None, 200, NOTHING),
        ("GET", f"{api}members/?email={email}", None, 200, NOTHING),
        ("GET", f"{api}invitations/?email=invited@example.com", None, 200, NOTHING),
        ("GET", f"{api}snapshots/?robot=shop", None, 200, NOTHING),
        ("GET", f"{api}audit/?target_type=webhook", None, 200, NOTHING),
        ("GET", f"{home}audit/?q=confid", None, 200, ""),
        ("GET", "/robots/?q=confid", None, 200, ""),
        ("GET", "/datasets/?q=confid", None, 200, ""),
    ]
