import gzip
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.conf import settings as project
from django.core.files.base import ContentFile
from django.db import OperationalError
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.utils import ConnectionHandler
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.accounts.outages import outage_behind
from apps.pipeline.sweeper import sweep
from apps.robots.jobs import MAX_ATTEMPTS
from scrapeqc.client.emits import OpenEmit
from tests.api.conftest import refused
from tests.pipeline.portal_process import Portal
from tests.samples import jsonl, products

GOOD = sorted((project.BASE_DIR / "examples/good").iterdir())


def large_file():
    """Too large for Django to hold in memory."""
    return ContentFile(b'{"a": 1}\n' * 400_000, "run.jsonl")


def gzipped():
    return gzip.compress(jsonl(products(3000)).read())


@pytest.mark.parametrize("folder", ["MEDIA_ROOT", "FILE_UPLOAD_TEMP_DIR"])
def test_an_upload_with_no_room_is_a_507_and_can_be_repeated(api, robot, disk, settings, folder):
    setattr(settings, folder, disk.path)
    disk.fill(leaving=2**20)
    once = {"Idempotency-Key": "1"}
    answer = api.upload(jsonl([{"a": 1}]), large_file(), headers=once)
    assert refused(answer, 507)["code"] == "disk_full"
    assert (disk.files(), api.get("robots/shop/runs/").json()["count"]) == (set(), 0)
    disk.make_room()
    assert api.upload(jsonl([{"a": 1}]), large_file(), headers=once).status_code == 201


@pytest.mark.parametrize("accept", ["text/html", "application/json"])
@pytest.mark.parametrize("folder", ["MEDIA_ROOT", "FILE_UPLOAD_TEMP_DIR"])
def test_the_upload_page_says_that_the_disk_is_full(members, robot, disk, settings, folder, accept):
    browser = Client(raise_request_exception=False, enforce_csrf_checks=True)
    browser.force_login(members["developer"].user)
    page = reverse("portal:upload", args=["acme", "shop"])
    token = browser.get(page).cookies["csrftoken"].value
    setattr(settings, folder, disk.path)
    disk.fill(leaving=2**20)
    form = {"csrfmiddlewaretoken": token, "file": large_file()}
    answer = browser.post(page, form, headers={"Accept": accept})
    assert (answer.status_code, disk.files()) == (507, set())
    assert answer["Content-Type"].startswith(accept)
    assert "disk is full" in answer.text


def test_a_run_waits_for_room_for_its_scratch_files(upload, disk, settings, work, fresh):
    run = upload(files=[ContentFile(gzipped(), "run.jsonl.gz")], wait=False)
    settings.FILE_UPLOAD_TEMP_DIR = disk.path
    disk.fill(leaving=2**16)
    for minutes in range(MAX_ATTEMPTS + 2):
        assert (fresh(run).status, fresh(run).attempts) == ("CHECKING", 0)
        if minutes > MAX_ATTEMPTS:
            disk.make_room()
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            sweep()
            work()
    assert (fresh(run).status, fresh(run).attempts) == ("OK", 1)


def test_a_run_that_fills_an_empty_disk_by_itself_fails(upload, disk, settings, work, fresh):
    packed = gzip.compress(b'{"a": 1}\n' * 3_000_000, 1)
    run = upload(files=[ContentFile(packed, "run.jsonl.gz")], wait=False)
    settings.FILE_UPLOAD_TEMP_DIR = disk.path
    for hours in range(MAX_ATTEMPTS):
        with time_machine.travel(timezone.now() + timedelta(hours=hours)):
            sweep()
            work()
    assert fresh(run).status == "FAILED"
    assert "more room than the portal's disk has" in fresh(run).first_finding


def test_mail_waits_for_room_in_its_folder(upload, disk, settings):
    settings.EMAIL_BACKEND = "apps.alerts.mail_folder.EmailBackend"
    settings.EMAIL_FILE_PATH = disk.path
    upload(files=[ContentFile(b"[{", "cut.json")])
    disk.fill()
    sweep()
    assert disk.files() == set()
    disk.make_room()
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        sweep()
    assert [path.suffix for path in disk.files()] == [".eml", ".eml"]


def test_a_full_sqlite_is_a_507_but_a_mistake_in_a_query_is_no_outage(disk, db):
    configured = {"ENGINE": "django.db.backends.sqlite3", "NAME": disk.path / "db"}
    sqlite = DatabaseWrapper(ConnectionHandler({"default": configured}).settings["default"])
    disk.fill()
    with pytest.raises(OperationalError) as full:
        sqlite.cursor().execute("CREATE TABLE t (a)")
    with pytest.raises(OperationalError) as mistake:
        sqlite.cursor().execute("SELECT * FROM nowhere")
    sqlite.close()
    assert outage_behind(full.value).status_code == 507
    assert outage_behind(mistake.value) is None


def test_a_record_that_the_client_had_no_room_for_spoils_no_other(disk):
    emit = OpenEmit(disk.path, 1, None)
    emit.write(b'{"a": 1}')
    disk.fill()
    with pytest.raises(OSError, match="No space"):
        emit.write(b'{"a": "%s"}' % (b"x" * 100_000))
    disk.make_room()
    emit.write(b'{"a": 2}')
    emit.seal()
    assert [path.read_bytes() for path in disk.files()] == [b'null\n{"a": 1}\n{"a": 2}\n']


def command(*arguments, **options):
    line = [Path(sys.executable).with_name("scrapeqc"), *arguments]
    return subprocess.run(line, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    ("name", "output"), [("train", "t.json"), ("export", "r.csv"), ("resolve", "e.jsonl")]
)
def test_a_command_with_no_room_keeps_its_earlier_output(disk, name, output):
    target = disk.path / output
    target.write_text("earlier")
    disk.fill()
    result = command(name, GOOD[0], "--output", target)
    assert (result.returncode, result.stderr) == (
        2,
        f"scrapeqc: {target}: No space left on device\n",
    )
    assert (disk.files(), target.read_text()) == ({target}, "earlier")


def test_a_command_does_not_blame_the_data_for_a_full_temporary_folder(disk, tmp_path):
    (tmp_path / "run.jsonl.gz").write_bytes(gzipped())
    disk.fill(leaving=2**16)
    result = command("check", tmp_path / "run.jsonl.gz", env={"TMPDIR": str(disk.path)})
    assert result.returncode == 2
    assert result.stderr.startswith(f"scrapeqc: {disk.path}: No space left for temporary files.")


def test_the_portals_commands_say_that_the_disk_is_full(disk):
    disk.fill()
    result = Portal(disk.path).manage("bootstrap", "--org=acme", "--email=admin@example.com")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("The portal's disk is full.")


def test_a_command_says_when_its_standard_output_has_no_room(disk):
    disk.fill()
    with (disk.path / "out").open("w") as out:
        result = command("check", GOOD[0], stdout=out)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left on device" in result.stderr
