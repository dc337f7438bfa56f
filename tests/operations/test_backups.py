"""Backs up the tests' own database, so these run on SQLite and on PostgreSQL as the suite does."""

import io
import json
import os
import uuid
from urllib.parse import urlsplit

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django_scopes import scopes_disabled

from apps.accounts.keys import create_key
from apps.approvals.access import snapshot_of
from apps.approvals.rules import set_rules
from apps.operations.backups import databases
from apps.operations.backups.manifest import verified_manifest
from apps.pipeline.downloads import download_delivery
from apps.runs.models import RunFile
from tests.operations.contents import contents
from tests.pipeline.portal_process import Portal
from tests.services import needs_seaweedfs, seaweedfs

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def back_up(tmp_path):
    folder = tmp_path / "backup"

    def take():
        call_command("backup", folder, stdout=io.StringIO())
        return folder

    return take


@pytest.fixture
def elsewhere(tmp_path):
    """An empty portal with the same kind of database."""
    if connection.vendor == "sqlite":
        yield Portal(tmp_path)
        return
    name = f"restored_{uuid.uuid4().hex}"
    connection.cursor().execute(f"CREATE DATABASE {name}")
    url = urlsplit(os.environ["DATABASE_URL"])._replace(path=name).geturl()
    yield Portal(tmp_path, DATABASE_URL=url)
    connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def key(upload, robot, actors):
    """Of a portal with a delivery, its export, a run that broke a rule, and one yet unchecked."""
    admin = actors["admin"]
    set_rules(actor=admin, robot=robot, rules=[{"rule": "required", "field": "title"}])
    with scopes_disabled():
        delivered = snapshot_of(upload())
        download_delivery(actor=admin, snapshot=delivered, format="csv").file_to_stream.close()
    upload([{"title": ""}, {"title": "Hat"}])
    upload(wait=False)
    return create_key(actor=admin, organization=robot.organization, name="k", role="admin")[1]


def stored_name(run):
    return RunFile._base_manager.get(run=run).content.name


@pytest.mark.slow
def test_a_restored_portal_is_the_same(key, back_up, elsewhere):
    restored = elsewhere.manage("restore", str(back_up()))
    assert (restored.returncode, restored.stderr) == (0, "")
    code = f"from tests.operations.contents import print_contents; print_contents({key!r})"
    shown = elsewhere.manage("shell", "--no-imports", "--command", code)
    assert shown.returncode == 0, shown.stderr
    there = json.loads(shown.stdout)
    assert there == contents(key)
    assert there["logs in"] and there["trail is guarded"]
    assert (there["runs"], len(there["files"])) == (["CHECKING", "OK", "OK"], 4)


@pytest.mark.slow
@needs_seaweedfs
def test_a_backup_goes_into_a_bucket_and_out_of_it(key, back_up, elsewhere, settings, tmp_path):
    with seaweedfs() as storage:
        elsewhere.env |= storage.env | {"SCRAPEQC_SECRET_KEY": settings.SECRET_KEY}
        first, second = back_up(), tmp_path / "second"
        elsewhere.manage("restore", str(first)).check_returncode()
        assert len(storage.keys()) == 4
        assert "SCRAPEQC_SECRET_KEY is not in" in elsewhere.manage("backup", str(second)).stdout
    before, after = (verified_manifest(folder).sha256 for folder in (first, second))
    assert before.keys() - after.keys() == {"secret_key"}
    assert all(before[name] == after[name] for name in after if name != "database")


def test_files_may_come_and_go_during_a_backup(upload, back_up, monkeypatch):
    kept, removed, later = upload(wait=False), upload(wait=False), []
    dump = databases.dump

    def dump_while_the_portal_works(target):
        files = dump(target)
        later.append(upload(wait=False))
        if name := stored_name(removed):
            RunFile._base_manager.filter(run=removed).update(content="")
            default_storage.delete(name)
        return files

    monkeypatch.setattr(databases, "dump", dump_while_the_portal_works)
    names = verified_manifest(back_up()).stored_names()
    assert set(names) == {stored_name(kept), stored_name(later[0])}


def test_files_that_the_portal_has_lost_are_named_and_stop_no_backup(upload, back_up, tmp_path):
    whole, lost, damaged = (stored_name(upload(wait=False)) for _ in range(3))
    default_storage.delete(lost)
    with default_storage.open(damaged, "ab") as file:
        file.write(b"!")
    with pytest.raises(CommandError, match="can be restored") as raised:
        back_up()
    assert set(str(raised.value).splitlines()[1:]) == {lost, damaged}
    assert set(verified_manifest(tmp_path / "backup").stored_names()) == {whole, damaged}


def test_nothing_is_overwritten_and_no_damaged_backup_is_restored(
    upload, back_up, monkeypatch, settings, tmp_path
):
    name = stored_name(upload(wait=False))
    folder = back_up()

    def refused(cause):
        with pytest.raises(CommandError, match=cause):
            call_command("restore", folder)

    with pytest.raises(CommandError, match="is not empty"):
        back_up()
    refused("database is not empty")
    monkeypatch.setattr(connection.introspection, "table_names", list)
    refused("storage is not empty")
    settings.MEDIA_ROOT = tmp_path / "empty"
    manifest = json.loads((folder / "manifest.json").read_text())
    for change, cause in [
        ({"version": 2}, "newer ScrapeQC"),
        ({"migrations": [["runs", "9999_future"]]}, "newer ScrapeQC"),
        ({"database": "oracle"}, "Check DATABASE_URL"),
        ({"sha256": {"files/../../x": ""}}, "outside it"),
        ({"sha256": {"files/1/gone": ""}}, "gone is missing"),
    ]:
        (folder / "manifest.json").write_text(json.dumps(manifest | change))
        refused(cause)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "files" / name).write_text("changed")
    refused("does not match its SHA-256")
    (folder / "manifest.json").unlink()
    refused("not a finished backup")
    assert not settings.MEDIA_ROOT.exists()
    monkeypatch.undo()
