"""Odd data, from the upload to the pages, REST and email. Worth running on PostgreSQL too."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.accounts.keys import create_key
from apps.qc.services import request_training
from tests.api.conftest import Api
from tests.mail_server import body
from tests.samples import jsonl

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def seen(client, members, actors, organization):
    """A run's page, and its answer in REST."""
    client.force_login(members["developer"].user)
    _, key = create_key(actor=actors["admin"], organization=organization, name="k", role="viewer")
    return lambda run: (
        client.get(f"/o/acme/runs/{run.pk}/").text,
        Api(key).get(f"runs/{run.pk}/").json(),
    )


@pytest.mark.parametrize(
    ("records", "metric", "value"),
    [
        ([{"t": "a\0b"}, {"t": "a\0c"}], "t_dist", 2),
        ([{"t": "\ud83d"}], "t_cnt", 1),
        ([{"a\0b": 1, "\ud83d": 2}], "rows", 1),
        ([{"p": float("nan")}, {"p": 1}], "p_cnt", 1),
        ([{"id": 10**19 * 9}, {"id": 10**19 * 9 + 1}], "id_dist", 2),
        ([{"<script>": SCRIPT, SCRIPT: "<script>"}], "<script>_cnt", 1),
        ([{"=1+1": "=1+1"}], "=1+1_avg", 4),
    ],
)
def test_odd_names_and_values_are_measured_trained_on_and_stay_text(
    records, metric, value, upload, seen, client, robot, actors, work, new_mail
):
    good = upload(records * 100)
    page, answer = seen(good)
    assert answer["status"] == "OK"
    assert seen(upload(records, mode="trial"))[1]["metrics"][metric] == value

    request_training(actor=actors["developer"], robot=robot)
    work()
    broken_page, broken = seen(upload([dict.fromkeys(records[0])] * 100 + records))
    assert broken["status"] == "QC_FAIL"
    thresholds = client.get("/o/acme/robots/shop/thresholds/").text
    letter = new_mail()[0]
    assert metric in body(letter)
    for html in (page, broken_page, thresholds, body(letter, "html")):
        assert metric.replace("<", "&lt;").replace(">", "&gt;") in html
        assert "<script>" not in html


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html><title>502 Bad Gateway</title><script>x</script>", "502 Bad Gateway"),
        (b'[{"a": 1}, {"a": 2}, {"a"', "cut off"),
    ],
)
def test_an_unreadable_file_fails_the_run_and_is_kept(content, cause, upload, seen, client):
    run = upload(files=[SimpleUploadedFile("run.json", content)])
    page, answer = seen(run)
    assert answer["status"] == "FAILED"
    assert cause in answer["findings"][0]["message"]
    assert cause in page
    assert (
        client.get(f"/o/acme/runs/{run.pk}/files/{answer['files'][0]['id']}/").getvalue() == content
    )


def test_notes_and_damaged_records_are_shown(upload, seen):
    torn = SimpleUploadedFile("torn.jsonl", b'{"a":1}\n{"a":\n{"a":3}\n')
    appended = SimpleUploadedFile("twice.json", b'[{"a":1}][{"a":2}]')
    page, answer = seen(upload(files=[torn, appended, jsonl([{"a": 5}])]))
    assert (answer["status"], answer["rows"], answer["damaged_records"]) == ("QC_FAIL", 5, 1)
    assert "line 2" in answer["findings"][0]["message"]
    assert "line 2" in page
    assert "twice.json" in answer["notes"][0]
    assert answer["notes"][0] in page
