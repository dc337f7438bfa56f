from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.approvals import services
from apps.approvals.models import Evidence, Export, State
from apps.entities.models import RunResolution
from apps.entities.services import request_resolution
from apps.pipeline.retention import set_retention
from apps.runs.models import Emit, Run
from apps.runs.room import stored_bytes
from tests.api.conftest import refused
from tests.organizations.conftest import stored_files, sweep_in


@pytest.fixture
def keep(organization, actors):
    def set_days(runs=None, deliveries=None):
        days = {"keep_runs_days": runs, "keep_deliveries_days": deliveries}
        set_retention(actor=actors["admin"], organization=organization, **days)

    return set_days


def removed():
    return set(Run._base_manager.exclude(files_removed_at=None))


def test_admins_set_retention_on_the_page_and_in_the_api(api, signed_in):
    address, admin = "organization/retention/", signed_in("admin")
    assert api.get(address).json() == {"keep_runs_days": None, "keep_deliveries_days": None}
    assert admin.post("/o/acme/data/", {"keep_runs_days": 30}).status_code == 302
    assert "greater than or equal to 1" in admin.post("/o/acme/data/", {"keep_runs_days": 0}).text
    for wrong in (0, -1, 10**30, "soon"):
        assert refused(api.patch(address, {"keep_runs_days": wrong}), 400)["fields"]
    answer = api.patch(address, {"keep_deliveries_days": 365}).json()
    assert answer == {"keep_runs_days": 30, "keep_deliveries_days": 365}
    changes = api.get("audit/?action=organization.retention_changed").json()["results"]
    assert changes[0]["details"] == {"keep_deliveries_days": {"before": None, "after": 365}}


def test_files_go_only_when_asked_for_and_at_their_age(snap, upload, keep):
    delivery, _ = snap(), snap()
    backfill = upload(mode="backfill", finished_at=timezone.now() - timedelta(days=900))
    sweep_in(days=5000)
    keep(runs=10, deliveries=20)
    sweep_in(days=9)
    assert not removed()
    sweep_in(days=11)
    assert removed() == {backfill}
    sweep_in(days=21)
    assert removed() == {backfill, delivery.run}
    assert len(stored_files()) == 1


def test_what_was_derived_goes_the_record_stays_and_every_door_says_why(
    snap, send, keep, api, signed_in, desk, actors, work, fresh
):
    old = services.approve(actor=actors["customer"], snapshot=send(snap(no_price=9)))
    latest, run, test = snap(), old.run, old.tests.first()
    request_resolution(actor=actors["developer"], run=run)
    work()
    api.get(f"snapshots/{old.pk}/download/?format=csv")
    receipt, before = api.get(f"snapshots/{old.pk}/receipt/").json(), api.get(f"runs/{run.pk}/")
    keep(deliveries=1)
    sweep_in(days=2)

    file, notice = run.files.get(), fresh(run).removal_notice
    assert stored_files() == {latest.run.files.get().content.name.split("/")[1]}
    assert stored_bytes(run.organization) == latest.run.files.get().size
    assert not Export.objects.exists()
    assert not Evidence.objects.get(snapshot=old).content
    assert not RunResolution.objects.get().content
    assert api.get(f"snapshots/{old.pk}/receipt/").json() == receipt
    after = api.get(f"runs/{run.pk}/").json()
    assert after["files_removed_at"] and after | {"files_removed_at": None} == before.json()
    entry = AuditEntry.objects.get(action="run.files_removed")
    assert (entry.target_id, entry.details["files"][0]["sha256"]) == (run.pk, file.sha256)

    of_run, of_snapshot = f"runs/{run.pk}/", f"snapshots/{old.pk}/"
    both = [f"{of_run}files/{file.pk}/", f"{of_run}entities/download/"] + [
        of_snapshot + end
        for end in ("download/?format=csv", "samples/", "changes/", f"tests/{test.pk}/download/")
    ]
    reads = [*both, f"{of_snapshot}tests/{test.pk}/records/", f"{of_run}entities/sure/"]
    answers = [*map(api.get, reads), api.post(f"{of_run}check/"), api.post(f"{of_run}entities/")]
    for answer in answers:
        assert refused(answer, 410) == {"code": "files_removed", "message": notice, "fields": {}}
    admin, words = signed_in("admin"), f"The files of run {run.pk} were removed on"
    pages = [of_run, of_snapshot, f"{of_run}records/", f"{of_snapshot}tests/{test.pk}/"]
    for page in [*both, *pages, f"runs/{latest.run_id}/compare/?show=records"]:
        assert words in admin.get(f"/o/acme/{page}", follow=True).text, page
    assert words in desk.get(f"/admin/runs/run/{run.pk}/files/{file.pk}/", follow=True).text


def test_what_is_still_needed_stays(snap, send, upload, keep, actors, work, fresh):
    def approved(**faults):
        return services.approve(actor=actors["customer"], snapshot=send(snap(**faults)))

    before_late, unneeded, last_clean = snap(), snap(), snap()
    latest, waiting = approved(no_title=1), snap(no_price=9)
    being_resolved = upload(mode="trial")
    request_resolution(actor=actors["developer"], run=being_resolved)
    late = upload(wait=False, finished_at=before_late.finished_at)
    keep(runs=1, deliveries=1)
    sweep_in(days=2)
    assert removed() == {unneeded.run}
    work()
    assert fresh(late).status == "OK"
    sweep_in(days=3)
    assert being_resolved in removed()
    assert not removed() & {last_clean.run, latest.run, waiting.run}


def test_a_run_whose_baseline_is_gone_is_not_delivered_unasked(snap, set_rules, keep, actors, api):
    set_rules([{"rule": "size_change", "threshold": 10}])
    first, second = snap(), snap()
    keep(deliveries=1)
    sweep_in(days=2)
    services.withdraw(actor=actors["developer"], snapshot=second, reason="Wrong prices.")
    shrunk, words = snap(count=3), f"The files of run {first.run_id} were removed"
    assert shrunk.state == State.WITH_CUSTOMER
    assert words in shrunk.approval_reasons[0]
    assert words in api.get(f"snapshots/{shrunk.pk}/changes/").json()["problem"]
    preview = api.post("robots/shop/rules/preview/", {"rule": "size_change", "threshold": 5})
    assert words in refused(preview, 410)["message"]


def test_nor_is_one_whose_last_clean_baseline_is_gone(snap, send, set_rules, keep, actors):
    set_rules([{"rule": "size_change", "threshold": 10}])
    first, second = snap(), snap()
    services.approve(actor=actors["customer"], snapshot=send(snap(count=3)))
    keep(deliveries=1)
    sweep_in(days=2)
    services.withdraw(actor=actors["developer"], snapshot=second, reason="Wrong prices.")
    still_shrunk = snap(count=3)
    assert still_shrunk.state == State.WITH_CUSTOMER
    assert f"The files of run {first.run_id} were removed" in still_shrunk.approval_reasons[0]


def test_a_run_that_fell_silent_loses_its_emits_and_takes_no_more(robot, keep, api, work):
    run, body = f"runs/{api.post('robots/shop/runs/', {}).json()['id']}/", {"records": [{"a": 1}]}
    api.post(f"{run}emits/", body)
    keep(runs=1)
    sweep_in(days=2)
    work()
    assert api.get(run).json()["status"] == "DEFUNCT" and stored_files()
    sweep_in(days=3)
    assert not (stored_files() or Emit._base_manager.exists() or stored_bytes(robot.organization))
    refused(api.post(f"{run}emits/", body), 410)
    refused(api.post(f"{run}finish/"), 410)


def test_a_file_is_deleted_once_the_storage_is_back(upload, keep, storage_away):
    run = upload()
    keep(runs=1)
    with storage_away(), pytest.raises(OSError):
        sweep_in(days=2)
    assert removed() == {run} and stored_files()
    sweep_in(days=2)
    assert not stored_files()
