import pytest
from django.db import transaction

from apps.accounts.roles import Role
from tests.samples import jsonl

EVERYONE, DEVELOPERS, ADMINS = set(Role.values), {"developer", "admin"}, {"admin"}
CALLS = [
    ("get", "keys/", None, ADMINS, 200),
    ("post", "keys/", {"name": "ci", "role": "viewer"}, ADMINS, 201),
    ("delete", "keys/{key}/", None, ADMINS, 204),
    ("get", "members/", None, EVERYONE, 200),
    ("patch", "members/{member}/", {"role": "viewer"}, ADMINS, 200),
    ("delete", "members/{member}/", None, ADMINS, 204),
    ("get", "invitations/", None, ADMINS, 200),
    ("post", "invitations/", {"email": "new@example.com", "role": "viewer"}, ADMINS, 201),
    ("delete", "invitations/{invitation}/", None, ADMINS, 204),
    ("get", "organization/", None, EVERYONE, 200),
    ("patch", "organization/", {"name": "Renamed"}, ADMINS, 200),
    ("get", "audit/", None, ADMINS, 200),
    ("get", "robots/", None, EVERYONE, 200),
    ("post", "robots/", {"slug": "news"}, DEVELOPERS, 201),
    ("get", "robots/shop/", None, EVERYONE, 200),
    ("patch", "robots/shop/", {"name": "Store"}, DEVELOPERS, 200),
    ("get", "robots/shop/runs/", None, EVERYONE, 200),
    ("upload", "robots/shop/runs/", None, DEVELOPERS, 201),
    ("get", "runs/{run}/", None, EVERYONE, 200),
    ("post", "runs/{run}/mark/", {"status": "QC_FAIL"}, DEVELOPERS, 200),
    ("post", "runs/{run}/check/", None, DEVELOPERS, 202),
    ("get", "runs/{run}/files/{file}/", None, DEVELOPERS, 200),
    ("post", "robots/shop/train/", None, DEVELOPERS, 202),
    ("get", "robots/shop/thresholds/", None, EVERYONE, 200),
    ("patch", "robots/shop/thresholds/", {"metrics": {"rows": {"min": 1}}}, DEVELOPERS, 200),
    ("post", "runs/{run}/accept/", None, DEVELOPERS, 200),
    ("post", "runs/{run}/snooze/", {}, DEVELOPERS, 400),
    ("get", "robots/shop/snoozes/", None, EVERYONE, 200),
    ("post", "robots/shop/backtest/", {}, DEVELOPERS, 200),
    ("post", "robots/shop/fire-drill/", None, DEVELOPERS, 202),
    ("delete", "robots/shop/thresholds/", None, DEVELOPERS, 204),
]


@pytest.fixture
def ids(api, robot, upload, work):
    run = api.get(f"runs/{upload().pk}/").json()
    api.post("robots/shop/train/")
    work()
    key = api.get("keys/").json()["results"][0]
    invitation = api.post("invitations/", {"email": "old@example.com", "role": "viewer"}).json()
    people = {"member": robot.owner_id, "invitation": invitation["id"]}
    return {"run": run["id"], "file": run["files"][0]["id"], "key": key["id"], **people}


def test_each_call_is_open_to_its_roles_and_no_other(api_as, ids):
    for role in Role.values:
        api = api_as(role)
        for method, path, body, roles, status in CALLS:
            with transaction.atomic():
                if method == "upload":
                    response = api.upload(jsonl([{"a": 1}]))
                else:
                    response = getattr(api, method)(path.format(**ids), body)
                response.getvalue()
                assert response.status_code == (status if role in roles else 403), (role, path)
                transaction.set_rollback(True)
