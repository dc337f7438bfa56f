import zipfile

import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import IntegrityError, transaction
from django_scopes import scope

from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.models import AuditEntry, Deletion, Member, Organization, User
from apps.accounts.services import add_member
from apps.accounts.tenancy import tenant_models
from apps.pipeline.deleting import carry_out, delete_organization
from apps.pipeline.sweeper import sweep
from apps.robots.jobs import Lease
from apps.robots.services import create_robot
from apps.runs.services import upload_run
from tests.api.conftest import refused
from tests.organizations.conftest import stored_files, sweep_in
from tests.samples import jsonl, products
from tests.services import needs_seaweedfs, seaweedfs


def rows_of(organization):
    rows = (model._base_manager.filter(organization=organization.pk) for model in tenant_models())
    return [row for each in rows for row in each.order_by("pk").values()]


@pytest.fixture
def delete(organization, actors):
    return lambda: delete_organization(
        actor=actors["admin"], organization=organization, confirm="acme"
    )


@pytest.fixture
def neighbour(members, make_member):
    """Its number begins with Acme's, it has a run, and Acme's developer works there too."""
    other = Organization.objects.create(pk=members["admin"].organization_id * 10, slug="next")
    admin = Actor.for_member(make_member(other, "admin", "next@example.com"))
    add_member(actor=admin, organization=other, email="developer@example.com", role="viewer")
    robot = create_robot(actor=admin, organization=other, slug="shop")
    return upload_run(actor=admin, robot=robot, files=[jsonl(products(5))])


def test_everything_goes_and_nothing_of_another_organization(
    neighbour, acme, organization, api, signed_in, work
):
    api.get(f"snapshots/{acme['snapshot_id']}/download/?format=csv")
    api.post("robots/shop/runs/", {}, headers={"Idempotency-Key": "k"})
    User.objects.filter(email="viewer@example.com").update(is_staff=True)
    developer, other = signed_in("developer"), neighbour.organization
    sweep()
    before = rows_of(other)
    for wrong in ("", "?confirm=Acme"):
        assert "confirm" in refused(api.delete(f"organization/{wrong}"), 400)["fields"]
    assert api.delete("organization/?confirm=acme").status_code == 204

    refused(api.get("robots/"), 401)
    assert [developer.get(f"/o/{slug}/").status_code for slug in ("acme", "next")] == [404, 200]
    work()
    carry_out(Deletion.objects.get(slug="acme"))
    assert (rows_of(organization), rows_of(other)) == ([], before)
    assert list(Organization.objects.all()) == [other]
    assert default_storage.listdir("") == ([str(other.pk)], []) and len(stored_files()) == 1
    assert [user.email.split("@")[0] for user in User.objects.all()] == [
        "developer",
        "next",
        "viewer",
    ]


def test_an_admin_deletes_it_on_its_page(signed_in, organization):
    admin, url = signed_in("admin"), "/o/acme/data/delete/"
    assert "type acme" in admin.post(url, {"confirm": "yes"}).text
    assert "Acme has been deleted" in admin.post(url, {"confirm": "acme"}, follow=True).text
    sweep()
    assert not Organization.objects.exists()


def test_staff_delete_it_in_admin(desk, organization, members):
    staff, viewer = User.objects.get(is_staff=True), members["viewer"]
    for edited in (viewer, viewer.user):  # Django admin's notes quote the person's address
        LogEntry.objects.log_actions(staff.pk, [edited], CHANGE)
    url = f"/admin/accounts/organization/{organization.pk}/delete/"
    assert "type acme" in desk.post(url, {"post": "yes"}, follow=True).text
    assert desk.post(url, {"post": "yes", "confirm": "acme"}).status_code == 302
    sweep()
    assert not (Organization.objects.exists() or LogEntry.objects.exists())
    assert "staff@example.com (staff)" in desk.get("/admin/accounts/deletion/").text


def test_the_command_deletes_it_and_finishes_what_an_outage_stopped(upload, storage_away):
    upload(wait=False)
    with pytest.raises(CommandError, match="type acme"):
        call_command("delete_organization", "acme", confirm="acne")
    with storage_away(), pytest.raises(OSError):
        call_command("delete_organization", "acme", confirm="acme")
    call_command("delete_organization", "acme", confirm="acme")
    assert not (Organization.objects.exists() or stored_files())


def test_it_goes_on_from_wherever_it_stopped_and_returns_for_late_files(
    organization, upload, delete
):
    upload(), upload(wait=False)
    deletion, stops = delete(), 0
    while not (deletion := Deletion.objects.get()).finished_at:
        carry_out(deletion, seconds=-1)
        stops += 1
    assert stops > 5 and not (rows_of(organization) or stored_files())
    default_storage.save(f"{organization.pk}/deep/late", ContentFile(b"from a killed upload"))
    sweep_in(days=2)
    assert not stored_files() and Deletion.objects.get().due_at is None


def test_work_in_flight_leaves_nothing_behind(organization, upload, delete, work):
    run = upload(wait=False)
    with scope(organization=organization):
        lease = Lease.claim(run)
        deletion = delete()
        assert not lease.finish()
    with pytest.raises(WrongState, match="has been deleted"):
        upload()
    with pytest.raises(WrongState, match="has been deleted"):
        add_member(actor=Actor.system(), organization=organization, email="a@b.co", role="admin")
    carry_out(deletion)
    work()
    assert not (rows_of(organization) or stored_files() or Member._base_manager.exists())


def test_the_audit_trail_yields_to_nothing_but_its_own_organizations_deletion(
    organization, upload, neighbour, delete
):
    upload(wait=False)
    delete()
    ours, theirs = (
        AuditEntry._base_manager.filter(organization=each)
        for each in (organization, neighbour.organization)
    )
    for change in (theirs.delete, lambda: ours.update(actor="nobody")):
        with pytest.raises(IntegrityError, match="cannot be edited"), transaction.atomic():
            change()
    assert ours.delete()[0]


@pytest.mark.slow
@needs_seaweedfs
def test_its_files_in_a_bucket_are_exported_and_deleted(
    db, request, settings, monkeypatch, tmp_path
):
    with seaweedfs() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        options = {"bucket_name": server.bucket, "endpoint_url": server.endpoint}
        bucket = {"BACKEND": "config.s3.Bucket", "OPTIONS": {**options, "location": "portal"}}
        settings.STORAGES = {**settings.STORAGES, "default": bucket}
        request.getfixturevalue("neighbour")
        theirs = server.keys()
        run = request.getfixturevalue("upload")(wait=False)
        default_storage.save(f"{run.organization_id}/deep/stray", ContentFile(b"x"))
        call_command("export_organization", "acme", tmp_path / "acme.zip")
        call_command("delete_organization", "acme", confirm="acme")
        assert server.keys() == theirs != []
    with zipfile.ZipFile(tmp_path / "acme.zip") as archive:
        (name,) = (name for name in archive.namelist() if name.startswith("files/"))
        assert archive.read(name) == jsonl(products()).read()
