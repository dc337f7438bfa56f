import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.conftest import refused
from tests.samples import jsonl, products


def test_several_files_make_one_run_that_is_checked_in_the_background(api, robot, work):
    files = jsonl([{"a": 1}], "one.jsonl"), jsonl([{"a": 3}], "two.jsonl")
    response = api.upload(*files, finished_at="2026-03-01T08:00+02:00", duration=12.5, emits=2)
    assert (response.status_code, response.json()["status"]) == (201, "CHECKING")
    assert (response.json()["metrics"], response.json()["checks"]) == ({}, [])
    work()
    run = api.get(response["Location"]).json()
    assert (run["status"], run["checked"]) == ("OK", False)
    assert run["finished_at"] == "2026-03-01T06:00:00Z"
    assert {"rows": 2, "a_avg": 2, "duration": 12.5, "emits": 2}.items() <= run["metrics"].items()


def test_a_broken_run_fails_with_findings_and_can_be_marked(api, trained_robot, upload):
    run = api.get(f"runs/{upload(products(without=['price'])).pk}/").json()
    assert run["status"] == "QC_FAIL"
    assert "price" in run["findings"][0]["message"]
    assert run["checks"][0]["failed"]
    assert [r["id"] for r in api.get("robots/shop/runs/?status=QC_FAIL").json()["results"]] == [
        run["id"]
    ]
    assert api.post(f"runs/{run['id']}/mark/", {"status": "ok"}).json()["status"] == "OK"


def test_an_unreadable_file_fails_the_run_and_is_kept_byte_for_byte(api, robot, work):
    content = b"<html><body>Access denied \xff</body></html>"
    location = api.upload(SimpleUploadedFile("größe.json", content))["Location"]
    work()
    run = api.get(location).json()
    assert run["status"] == "FAILED"
    assert "größe.json" in run["findings"][0]["message"]
    (file,) = run["files"]
    download = api.get(file["download"], headers={"Accept": "application/octet-stream"})
    assert download.getvalue() == content
    assert download["Content-Disposition"].startswith("attachment")
    assert file["sha256"] == hashlib.sha256(content).hexdigest()


def test_an_empty_file_is_a_run_with_no_records(api, robot, work):
    location = api.upload(jsonl([]), finished_at="", duration="", mode="")["Location"]
    work()
    assert api.get(location).json()["rows"] == 0


@pytest.mark.parametrize(
    "option",
    [
        {"finished_at": "yesterday"},
        {"finished_at": "2999-01-01"},
        {"finished_at": "0001-01-01T00:00+14:00"},
        {"duration": "nan"},
        {"duration": -1},
        {"emits": 10**30},
        {"mode": "fast"},
        {"finishedAt": "2026-03-01"},
    ],
    ids=str,
)
def test_a_bad_option_is_named_and_makes_no_run(api, robot, option):
    assert set(refused(api.upload(jsonl([]), **option), 400)["fields"]) == {*option}
    assert api.get("robots/shop/runs/").json()["count"] == 0


def test_an_upload_needs_a_file(api, robot):
    assert "file" in refused(api.upload(mode="trial"), 400)["fields"]
    assert "file=@" in refused(api.upload("run.jsonl"), 400)["message"]


def test_runs_are_listed_by_finish_time_at_a_constant_cost(
    api, robot, django_assert_max_num_queries
):
    for day in (2, 4, 1, 3):
        api.upload(jsonl([]), finished_at=f"2026-03-0{day}")
    with django_assert_max_num_queries(4):
        runs = api.get("robots/shop/runs/").json()["results"]
    assert [run["finished_at"][9] for run in runs] == ["4", "3", "2", "1"]
    refused(api.get("robots/shop/runs/?status=broken"), 400)


def test_a_run_that_is_not_judged_yet_cannot_be_marked_or_checked_again(api, upload, work):
    run = upload(wait=False)
    refused(api.post(f"runs/{run.pk}/mark/", {"status": "OK"}), 409)
    refused(api.post(f"runs/{run.pk}/check/"), 409)
    work()
    refused(api.post(f"runs/{run.pk}/mark/", {"status": "FAILED"}), 400)
    assert api.post(f"runs/{run.pk}/check/").json()["status"] == "CHECKING"


def test_a_file_is_found_only_under_its_own_run(api, robot):
    first, second = (api.upload(jsonl([])).json() for _ in range(2))
    refused(api.get(f"runs/{first['id']}/files/{second['files'][0]['id']}/"), 404)
