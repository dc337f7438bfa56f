from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django_scopes import scopes_disabled
from prometheus_client.parser import text_string_to_metric_families

from apps.alerts.models import OutboxEmail
from apps.operations.heartbeats import Heart
from apps.runs.models import Run, RunFile
from apps.runs.services import check_again


@pytest.mark.parametrize(
    ("token", "given"), [("", ""), ("", "Bearer "), ("right", ""), ("right", "Bearer wröng")]
)
def test_metrics_do_not_exist_without_the_token(client, settings, token, given):
    settings.SCRAPEQC_METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": given}).status_code == 404


def test_metrics_tell_what_the_database_holds(
    client, settings, upload, work, actors, django_capture_on_commit_callbacks
):
    with scopes_disabled(), django_capture_on_commit_callbacks(execute=True):
        slow = upload(wait=False)
        Run.objects.update(created_at=slow.created_at - timedelta(seconds=400))
        upload(files=[SimpleUploadedFile("run.json", b"<html>Access denied</html>")])
        check_again(actor=actors["developer"], run=slow)
        work()
        upload(wait=False)
        stored, emails = sum(f.size for f in RunFile.objects.all()), OutboxEmail.objects.count()
    for _ in range(2):
        Heart("small").beat()

    settings.SCRAPEQC_METRICS_TOKEN = "right"
    text = client.get("/metrics", headers={"Authorization": "Bearer right"}).text
    found = {
        " ".join([sample.name.removeprefix("scrapeqc_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        "runs OK": 1,
        "runs FAILED": 1,
        "runs CHECKING": 1,
        "runs QC_FAIL": 0,
        "jobs_waiting run": 1,
        "queue_wait_seconds scans": 0,
        "clusters_alive small": 2,
        "clusters_alive scans": 0,
        "outbox_waiting email": emails,
        "outbox_waiting webhook": 0,
        "time_to_verdict_seconds_bucket 300.0": 1,
        "time_to_verdict_seconds_bucket 900.0": 2,
        "time_to_verdict_seconds_count": 2,
        "run_files_bytes": stored,
    }
    assert {name: found[name] for name in expected} == expected
    assert found["time_to_verdict_seconds_sum"] > 400
    assert found["queue_wait_seconds small"] > 0
    assert found["outbox_wait_seconds email"] > 0
    assert "acme" not in text
