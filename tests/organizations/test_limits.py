from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Barrier

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.client import MULTIPART_CONTENT

from apps.accounts.errors import Forbidden
from apps.accounts.founding import found_organization
from apps.accounts.limits import MB, limits_of, set_limits
from apps.runs.emits import Batch, store_emit
from apps.runs.live import open_run
from apps.runs.room import OverStorageLimit, stored_bytes
from apps.runs.services import delete_robot, upload_run
from tests.admin.conftest import submit
from tests.api.conftest import refused
from tests.organizations.conftest import stored_files


def file_of(size):
    return SimpleUploadedFile("run.jsonl", b"\n" * size)


def test_an_organizations_own_limits_outrank_the_defaults(organization, limit, settings):
    assert limits_of(organization) == (None, 20 * 2**30, None)
    settings.SCRAPEQC_ORGANIZATION_STORAGE_MB = 7
    settings.SCRAPEQC_ORGANIZATION_CALLS_PER_MINUTE = 9
    assert limits_of(organization) == (7 * MB, 20 * 2**30, 9)
    limit(storage_limit_mb=0, upload_limit_mb=3, calls_per_minute=50)
    assert limits_of(organization) == (None, 3 * MB, 50)


def test_staff_set_limits_and_admins_see_them(
    organization, robot, desk, audited, api, actors, signed_in
):
    url = f"/admin/accounts/organization/{organization.pk}/change/"
    assert "at most 20,480 MB" in submit(desk, url, {"upload_limit_mb": 20_481}).text
    assert submit(desk, url, {"storage_limit_mb": 5, "upload_limit_mb": 2}).status_code == 302
    assert audited() == ["organization.limits_changed"]
    api.upload(file_of(2048))
    assert api.get("organization/limits/").json() == {
        "storage_bytes": 5 * MB,
        "storage_bytes_used": 2048,
        "upload_bytes": 2 * MB,
        "calls_per_minute": None,
        "calls_this_minute": None,
    }
    page = signed_in("admin").get("/o/acme/data/").text
    assert all(size in page for size in ("2.0\xa0KB", "5.0\xa0MB", "2.0\xa0MB"))
    with pytest.raises(Forbidden):
        set_limits(actor=actors["admin"], organization=organization, storage_limit_mb=0)


def test_a_new_organization_has_the_limits_of_its_source(organization, limit, actors, fresh):
    limit(storage_limit_mb=5, calls_per_minute=10)
    founded = found_organization(actor=actors["admin"], source=organization, name="Way out")
    assert limits_of(fresh(founded)) == limits_of(organization)


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("upload_limit_mb", 413, "upload limit"),
        ("storage_limit_mb", 402, "storage limit of 1.0 MB"),
    ],
)
def test_an_upload_past_a_limit_is_refused(robot, limit, api, members, name, status, words):
    limit(**{name: 1})
    page, url = Client(enforce_csrf_checks=True), "/o/acme/robots/shop/upload/"
    page.force_login(members["developer"].user)
    token = {"csrfmiddlewaretoken": str(page.get(url).context["csrf_token"])}
    for client, address in ((api, "robots/shop/runs/"), (page, url)):
        body = BytesIO(b"x" * 3 * MB)
        extra = {"wsgi.input": body, "HTTP_ACCEPT": "application/json"}
        response = client.generic("POST", address, body.getvalue(), MULTIPART_CONTENT, **extra)
        assert (response.status_code, body.tell()) == (status, 0)
        assert words in str(response.json()["error"])
    assert words in refused(api.upload(file_of(MB + 1)), status)["message"]
    assert words in page.post(url, {"file": file_of(MB + 1), **token}).text
    assert not stored_files()
    assert api.upload(file_of(MB)).status_code == 201


def test_a_repeat_of_the_upload_that_filled_the_storage_gets_its_answer(robot, limit, api, actors):
    limit(storage_limit_mb=2)
    first, again = (api.upload(file_of(2 * MB), headers={"Idempotency-Key": "k"}) for _ in "12")
    assert (again.status_code, again.json()["id"]) == (201, first.json()["id"])
    assert refused(api.upload(file_of(1)), 402)["code"] == "storage_limit"
    delete_robot(actor=actors["admin"], robot=robot)
    assert stored_bytes(robot.organization) == 0


@pytest.mark.parametrize(("name", "status"), [("upload_limit_mb", 413), ("storage_limit_mb", 402)])
def test_emits_are_held_to_the_limits_and_those_stored_are_judged(
    robot, limit, api, work, name, status
):
    limit(**{name: 2})
    run = f"runs/{api.post('robots/shop/runs/', {}).json()['id']}/"

    def emit(key):
        body = {"records": [{"text": "x" * 1000}] * 1200}
        return api.post(f"{run}emits/", body, headers={"Idempotency-Key": key})

    assert [emit(key).status_code for key in "aba"] == [201, status, 201]
    used = stored_bytes(robot.organization)
    limit(**{name: 1})
    api.post(f"{run}finish/")
    work()
    assert api.get(run).json()["rows"] == 1200
    assert stored_bytes(robot.organization) == used > MB


@pytest.mark.django_db(transaction=True)
def test_uploads_and_emits_at_the_same_time_never_pass_the_storage_limit(robot, limit, actors):
    limit(storage_limit_mb=1)
    actor, size, start = actors["developer"], 300_000, Barrier(8)
    live = open_run(actor=actor, robot=robot, forks=4)

    def fits(number):
        try:
            start.wait()
            if number < 4:
                return store_emit(actor=actor, run=live, batch=Batch(b"\n" * size, 0, fork=number))
            return bool(upload_run(actor=actor, robot=robot, files=[file_of(size)]))
        except OverStorageLimit:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        fitted = list(threads.map(fits, range(8)))
    assert (sum(fitted), stored_bytes(robot.organization)) == (3, 3 * size)
    assert len(stored_files()) == sum(fitted[4:])
