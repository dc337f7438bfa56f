from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.api.models import IdempotentPost
from apps.api.protocol.idempotency import KEPT_FOR
from apps.runs.services import upload_run
from tests.api.conftest import refused
from tests.samples import jsonl

ONCE = {"Idempotency-Key": "2026-03-01"}


def run_count(api):
    return api.get("robots/shop/runs/").json()["count"]


def test_a_repeated_upload_makes_one_run_and_gets_the_same_answer(api, robot):
    first, second = (api.upload(jsonl([{"a": 1}]), headers=ONCE) for _ in range(2))
    assert (second.status_code, second.json()) == (201, first.json())
    assert (second["Location"], second["Idempotent-Replayed"]) == (first["Location"], "true")
    assert run_count(api) == 1
    assert api.get(first.json()["files"][0]["download"]).getvalue() == b'{"a": 1}\n'


def test_the_same_key_for_another_request_is_refused(api, robot):
    api.upload(jsonl([{"a": 1}]), headers=ONCE)
    refused(api.upload(jsonl([{"a": 2}]), headers=ONCE), 400)
    refused(api.upload(jsonl([{"a": 1}]), mode="trial", headers=ONCE), 400)
    refused(api.post("robots/shop/train/", headers=ONCE), 400)
    assert run_count(api) == 1


def test_a_refusal_leaves_the_key_free(api):
    refused(api.post("robots/", {"slug": "no good"}, headers=ONCE), 400)
    assert api.post("robots/", {"slug": "good"}, headers=ONCE).status_code == 201


def test_one_api_key_never_gets_the_answer_of_another(api, api_as):
    api.post("keys/", {"name": "ci", "role": "viewer"}, headers=ONCE)
    refused(api_as("viewer").post("keys/", {"name": "ci", "role": "viewer"}, headers=ONCE), 403)


def test_a_new_keys_secret_is_neither_stored_nor_repeated(api):
    body = {"name": "ci", "role": "viewer"}
    first, second = (api.post("keys/", body, headers=ONCE).json() for _ in range(2))
    assert second == {**first, "key": None}
    with scopes_disabled():
        assert first["key"] not in str(list(IdempotentPost.objects.values()))


def test_a_key_is_forgotten_after_a_week(api, robot):
    api.upload(jsonl([]), headers=ONCE)
    with scopes_disabled():
        IdempotentPost.objects.update(started_at=timezone.now() - KEPT_FOR)
    assert api.upload(jsonl([]), headers=ONCE).status_code == 201
    assert run_count(api) == 2


@pytest.mark.django_db(transaction=True)
def test_repeats_at_the_same_moment_make_one_run(api, robot):
    def send(_):
        try:
            return api.upload(jsonl([{"a": 1}]), headers=ONCE).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(send, range(6))) == {201}
    assert run_count(api) == 1


@pytest.mark.parametrize("committed", [False, True])
def test_the_repeat_of_an_upload_whose_process_died_is_answered_at_once(
    api, robot, monkeypatch, committed
):
    def die(**arguments):
        if committed:
            upload_run(**arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("apps.api.runs.upload_run", die)
        api.upload(jsonl([]), headers=ONCE)
    repeat = api.upload(jsonl([]), headers=ONCE)
    assert (repeat.status_code, "Idempotent-Replayed" in repeat) == (201, committed)
    assert run_count(api) == 1


def test_an_upload_that_its_repeat_overtakes_leaves_no_run_and_no_file(
    api, robot, monkeypatch, settings, tmp_path
):
    def be_overtaken(**arguments):
        monkeypatch.undo()
        api.upload(jsonl([]), headers=ONCE)
        return upload_run(**arguments)

    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr("apps.api.runs.upload_run", be_overtaken)
    assert api.upload(jsonl([]), headers=ONCE)["Idempotent-Replayed"] == "true"
    assert (run_count(api), len(list(tmp_path.glob("*/*")))) == (1, 1)
