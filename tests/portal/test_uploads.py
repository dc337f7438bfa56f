from datetime import UTC, datetime
from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from apps.runs.access import runs_of
from tests.samples import jsonl, products

UPLOAD = "/o/acme/robots/shop/upload/"
BACKFILL = "/o/acme/robots/shop/backfill/"
AS_SCRIPT = {"Accept": "application/json"}


def test_several_files_make_one_run(developer, robot, work):
    files = [jsonl([{"a": 1}], "one.jsonl"), jsonl([{"a": 2}], "two.jsonl")]
    response = developer.post(UPLOAD, {"file": files, "duration": "0", "mode": "trial"})
    work()
    run = runs_of(robot.organization).get()
    assert response.url == run.get_absolute_url()
    assert (run.rows, run.duration, run.mode) == (2, 0, "trial")


def test_an_empty_file_is_a_run_but_no_file_is_not(developer, robot):
    assert "Choose a file." in developer.post(UPLOAD).text
    assert developer.post(UPLOAD, {"file": SimpleUploadedFile("a.jsonl", b"")}).status_code == 302


def test_the_script_gets_a_refusal_in_words(developer, robot):
    fields = {"file": jsonl([]), "finished_at": "2999-01-01T00:00"}
    response = developer.post(UPLOAD, fields, headers=AS_SCRIPT)
    assert response.status_code == 400
    assert "future" in response.json()["error"]


def test_an_upload_that_is_cut_off_makes_no_run(developer, robot):
    body = encode_multipart(BOUNDARY, {"file": [jsonl(products()), jsonl(products())]})
    cut = {"wsgi.input": BytesIO(body[:-500])}
    assert "cut off" in developer.generic("POST", UPLOAD, body, MULTIPART_CONTENT, **cut).text
    assert not runs_of(robot.organization).exists()


def test_backfill_makes_one_dated_run_of_each_file(developer, robot):
    developer.post(BACKFILL, {"file": [jsonl([], "13.02.2024.jl"), jsonl([], "01.02.2024.jl")]})
    assert list(runs_of(robot.organization).order_by("pk").values_list("mode", "finished_at")) == [
        ("backfill", datetime(2024, 2, 1, tzinfo=UTC)),
        ("backfill", datetime(2024, 2, 13, tzinfo=UTC)),
    ]


def test_backfill_stores_nothing_while_a_date_is_unsure(developer, robot):
    files = [jsonl([], "2024-02-01.jl"), jsonl([], "03-04-2024.jl")]
    assert "could be 4 Mar 2024 or 3 Apr 2024" in developer.post(BACKFILL, {"file": files}).text
    assert not runs_of(robot.organization).exists()


def test_a_typed_date_outranks_the_name(developer, robot):
    developer.post(
        BACKFILL, {"file": jsonl([], "2024-02-01.jl"), "finished_at": "2024-05-06T07:08"}
    )
    assert runs_of(robot.organization).get().finished_at == datetime(2024, 5, 6, 7, 8, tzinfo=UTC)


def test_file_names_stay_text_in_the_list_of_dates(developer, robot):
    html = developer.post(f"{BACKFILL}dates/", {"names": "2024-02-01.jl/<img>.jl"}).json()["html"]
    assert 'value="2024-02-01T00:00:00"' in html
    assert "<img>" not in html
