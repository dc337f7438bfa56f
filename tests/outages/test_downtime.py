import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.test import Client
from django.utils import timezone

from apps.accounts.services import lock_organization
from apps.pipeline import checking, child
from apps.pipeline.listening import DOWN_AFTER, note_listening
from apps.pipeline.serving import cluster
from apps.pipeline.serving.leftovers import remove_leftovers
from apps.pipeline.sweeper import sweep
from apps.robots.jobs import MAX_ATTEMPTS, Lease
from apps.runs.models import Run
from apps.runs.services import upload_run
from tests.api.conftest import refused
from tests.samples import PASSWORD, jsonl, products
from tests.services import HOST, free_ports


@pytest.fixture
def later(work):
    with time_machine.travel(timezone.now()) as clock:

        def move(span, *, listening=False):
            clock.shift(span)
            if listening:
                note_listening()
            sweep()
            work()

        yield move


@pytest.fixture
def take_storage_away(settings, monkeypatch):
    """Gives the function that brings it back."""

    def take():
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
        before = settings.STORAGES
        options = {
            "bucket_name": "runs",
            "endpoint_url": f"http://{HOST}:{free_ports(1)[0]}",
            "access_key": "key",
            "secret_key": "secret",
            "region_name": "us-east-1",
        }
        settings.STORAGES = before | {
            "default": {"BACKEND": "config.s3.Bucket", "OPTIONS": options}
        }
        return lambda: setattr(settings, "STORAGES", before)

    return take


def lose_connection(*_):
    raise OperationalError("server closed the connection unexpectedly")


def test_without_storage_an_upload_is_a_503_and_a_run_waits(
    api, upload, take_storage_away, later, fresh
):
    run = upload(wait=False)
    bring_back = take_storage_away()
    answer = api.upload(jsonl(products()))
    assert "file storage" in refused(answer, 503)["message"]
    assert answer["Retry-After"] == "5"
    for _ in range(MAX_ATTEMPTS + 1):
        later(timedelta(minutes=1))
    assert (fresh(run).status, fresh(run).attempts) == ("CHECKING", 0)
    bring_back()
    later(timedelta(minutes=1))
    assert [each["status"] for each in api.get("robots/shop/runs/").json()["results"]] == ["OK"]


def test_a_file_that_is_gone_from_storage_fails_its_run_with_that_cause(
    upload, later, fresh, scoped
):
    run = upload(wait=False)
    default_storage.delete(run.files.get().content.name)
    for _ in range(MAX_ATTEMPTS):
        later(timedelta(minutes=1))
    assert fresh(run).status == "FAILED"
    assert "missing from the portal's storage" in fresh(run).first_finding


def test_a_verdict_that_the_database_could_not_take_costs_no_attempt(
    upload, later, fresh, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(checking, "store_summary", lose_connection)
        run = upload()
    assert (fresh(run).status, fresh(run).attempts) == ("CHECKING", 0)
    later(timedelta(minutes=1))
    assert fresh(run).status == "OK"


@pytest.mark.django_db(transaction=True)
def test_a_long_check_goes_on_while_the_database_is_away(upload, monkeypatch, settings):
    settings.SCRAPEQC_SMALL_RUN_BYTES = 0
    monkeypatch.setattr(child, "RENEW_SECONDS", 0)
    monkeypatch.setattr(child, "WATCH_SECONDS", 0.001)
    monkeypatch.setattr(Lease, "renew", lose_connection)
    run = upload()
    assert (run.status, run.attempts) == ("OK", 1)


@pytest.mark.django_db(transaction=True)
def test_a_commit_whose_answer_is_lost_keeps_its_files(actors, robot, scoped):
    with pytest.raises(OperationalError):
        upload_run(
            actor=actors["developer"],
            robot=robot,
            files=[jsonl([{"a": 1}])],
            before_commit=lambda run: transaction.on_commit(lose_connection),
        )
    assert default_storage.exists(Run.objects.get().files.get().content.name)


def test_a_login_that_cannot_be_counted_is_an_outage_and_not_too_many_attempts(
    members, settings, monkeypatch
):
    def refuse_writes(cursor, sql, *rest, execute=CursorWrapper._execute):
        return lose_connection() if sql.startswith("INSERT") else execute(cursor, sql, *rest)

    cache = {"BACKEND": "apps.accounts.login_cache.LoginCache", "LOCATION": "login_cache"}
    settings.CACHES = settings.CACHES | {"default": cache}
    login = {"login": "admin@example.com", "password": PASSWORD}
    monkeypatch.setattr(CursorWrapper, "_execute", refuse_writes)
    answer = Client(raise_request_exception=False).post("/accounts/login/", login)
    assert answer.status_code == 503
    assert "database does not answer" in answer.text


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one lock, and no deadlock")
@pytest.mark.django_db(transaction=True)
def test_an_alert_does_not_wait_for_the_lock_that_an_upload_takes_first(
    upload, organization, fresh
):
    def check():
        connection.cursor().execute("SET lock_timeout = '1s'")
        checking.check_run(run.pk)
        connection.close()

    run = upload(files=[ContentFile(b"[{", "cut.json")], wait=False)
    with transaction.atomic(), ThreadPoolExecutor(1) as worker:
        lock_organization(organization)
        worker.submit(check).result()
    assert fresh(run).status == "FAILED"


def test_the_portals_own_downtime_makes_no_run_defunct_and_no_robot_late(
    api, robot, later, mailoutbox
):
    api.patch("robots/shop/", {"time_limit": 60})
    api.post("robots/", {"slug": "hourly", "expected_interval": 3600})
    path = api.post("robots/shop/runs/", {})["Location"]
    note_listening()
    later(timedelta(hours=5))  # the workers are back first
    for _ in range(4):
        later(DOWN_AFTER * 0.9, listening=True)
    assert (api.get(path).json()["status"], mailoutbox) == ("RUNNING", [])
    for _ in range(7):
        later(DOWN_AFTER * 0.9, listening=True)
    assert api.get(path).json()["status"] == "DEFUNCT"
    assert any("is late" in message.subject for message in mailoutbox)


def test_a_cluster_that_is_slow_to_load_is_not_taken_for_wedged(db, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PROBE_EVERY", 0)
    monkeypatch.setattr(cluster, "WEDGED_AFTER", 0)
    slow = cluster.Cluster("scans", "apps.pipeline.serving.cluster.do_nothing", {}, tmp_path)
    slow.arguments = ["-c", "import signal; signal.pause()"]
    try:
        slow.tend()
        slow.tend()
        assert slow.running
        monkeypatch.setattr(cluster, "LONGEST_LOADING", 0)
        slow.tend()
        assert not slow.running
    finally:
        slow.kill()


def test_old_leftovers_of_killed_processes_are_removed(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    for name in ("engine-old", "engine-new", "serve-old"):
        (tmp_path / name).mkdir()
    for name in ("tmpold.upload.csv", "tmpnew.upload.csv"):
        (tmp_path / name).touch()
    for path in tmp_path.glob("*old*"):
        os.utime(path, (0, time.time() - 24 * 3600))
    remove_leftovers()
    kept = {path.name for path in tmp_path.iterdir()}
    assert kept == {"engine-new", "serve-old", "tmpnew.upload.csv"}
