import hashlib
import io
import json
import os
import tracemalloc
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django_scopes import scopes_disabled

from apps.accounts.errors import WrongState
from apps.accounts.models import ApiKey, AuditEntry, Invitation, User
from apps.accounts.tenancy import tenant_models
from apps.pipeline.deleting import delete_organization
from apps.pipeline.exported_tables import EXPORTED, LEFT_OUT
from apps.pipeline.inviting import invite
from apps.pipeline.organization_export import export_organization
from apps.runs.emits import Batch, store_emit
from apps.runs.live import open_run


def table(archive, name):
    return [json.loads(line) for line in archive.read(f"tables/{name}.jsonl").splitlines()]


def test_every_tenant_table_is_exported_or_left_out_for_a_reason():
    assert sorted([*EXPORTED, *LEFT_OUT]) == sorted(m._meta.label for m in tenant_models())


def test_the_export_has_every_row_and_file_and_no_secret(
    acme, organization, robot, api, actors, outsider
):
    api.get(f"snapshots/{acme['snapshot_id']}/download/?format=csv")
    invite(actor=actors["admin"], organization=organization, email="new@example.com", role="viewer")
    live = open_run(actor=actors["admin"], robot=robot, inputs=["https://example.com/"])
    store_emit(actor=actors["admin"], run=live, batch=Batch('{"a": "é"}\n'.encode(), 1))
    archive = zipfile.ZipFile(io.BytesIO(api.get("organization/export/").getvalue()))

    for model in tenant_models():
        if model._meta.label in EXPORTED:
            ids = model._base_manager.filter(organization=organization).values_list("pk", flat=True)
            assert [row["id"] for row in table(archive, model._meta.label_lower)] == sorted(ids)
    for file in table(archive, "runs.runfile"):
        assert hashlib.sha256(archive.read(file["content"])).hexdigest() == file["sha256"]
    assert b"Product 1" in archive.read(table(archive, "approvals.export")[0]["content"])
    assert table(archive, "runs.runresult")[0]["verdict"]["status"] == "OK"
    assert table(archive, "runs.emit")[0]["content"] == '{"a": "é"}\n'
    assert table(archive, "robots.robot")[0]["clients"] == [actors["customer"].member.pk]
    assert table(archive, "accounts.member")[0]["email"] == "viewer@example.com"
    assert table(archive, "accounts.auditentry")[-1]["action"] == "organization.exported"
    assert json.loads(archive.read("manifest.json"))["missing_files"] == []

    with scopes_disabled():
        hashes = [row.sha256 for model in (ApiKey, Invitation) for row in model.objects.all()]
    passwords = User.objects.values_list("password", flat=True)
    everything = b"".join(map(archive.read, archive.namelist())).decode()
    private = [*acme["secrets"], *hashes, *passwords, "/invitations/", outsider.email]
    assert [secret for secret in private if secret in everything] == []


def test_a_live_run_that_ends_during_the_export_keeps_its_records(
    organization, robot, api, actors, work
):
    live = open_run(actor=actors["admin"], robot=robot)
    store_emit(actor=actors["admin"], run=live, batch=Batch(b'{"a": 1}\n', 1))
    pieces = export_organization(actor=actors["admin"], organization=organization)
    api.post(f"runs/{live.pk}/finish/")
    work()
    archive = zipfile.ZipFile(io.BytesIO(b"".join(pieces)))
    (file,) = table(archive, "runs.runfile")
    assert archive.read(file["content"]) == b'{"a": 1}\n'


def test_the_page_and_the_command_export_too_and_name_a_lost_file(upload, signed_in, tmp_path):
    upload(wait=False)
    next(path for path in tmp_path.rglob("*") if path.is_file()).unlink()
    output = tmp_path / "acme.zip"
    call_command("export_organization", "acme", output)
    from_page = io.BytesIO(signed_in("admin").post("/o/acme/data/export/").getvalue())
    for archive in map(zipfile.ZipFile, (output, from_page)):
        missing = json.loads(archive.read("manifest.json"))["missing_files"]
        assert missing == [table(archive, "runs.runfile")[0]["content"]]
    assert output.stat().st_mode & 0o777 == 0o600
    with pytest.raises(CommandError, match="File exists"):
        call_command("export_organization", "acme", output)
    with pytest.raises(CommandError, match="no organization called acne"):
        call_command("export_organization", "acne", tmp_path / "other.zip")


def test_large_files_and_tables_pass_through_little_memory(organization, upload, actors):
    upload(files=[SimpleUploadedFile("a.jsonl", os.urandom(2**20) * 24)], wait=False)
    about = {"organization": organization, "target_id": 1, "target": "x" * 2**20}
    AuditEntry._base_manager.bulk_create(AuditEntry(**about) for _ in range(24))
    tracemalloc.start()
    try:
        sent = sum(map(len, export_organization(actor=actors["admin"], organization=organization)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 16 * 2**20 < sent


def test_an_export_that_a_deletion_overtakes_cannot_pass_for_whole(organization, actors):
    there, sent = {"actor": actors["admin"], "organization": organization}, io.BytesIO()
    pieces = export_organization(**there)
    delete_organization(**there, confirm="acme")
    with pytest.raises(WrongState, match="not whole"):
        sent.writelines(pieces)
    assert not zipfile.is_zipfile(sent)
