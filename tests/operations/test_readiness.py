import threading
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task
from django_scopes import scope

from apps.operations import backlog, heartbeats, readiness
from apps.operations.models import BacklogSample, Heartbeat
from apps.operations.readiness import Check, problems_with_work
from apps.pipeline.serving.cluster import PROBE_EVERY, Cluster
from apps.pipeline.sweeper import sweep
from apps.robots.jobs import Lease


@pytest.fixture
def alive(db):
    for queue in heartbeats.clusters_alive():
        heartbeats.Heart(queue).beat()


@pytest.fixture
def readyz(transactional_db, client, monkeypatch):
    monkeypatch.setattr(readiness, "FRESH_FOR", 0)
    monkeypatch.setattr(readiness, "PATIENCE", 60)

    def ask():
        response = client.get("/readyz")
        return response.status_code, response.text

    return ask


def test_readyz_names_a_dead_kind_of_worker_and_broken_storage(readyz, alive, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    assert readyz() == (200, "ok\n")
    assert not list(tmp_path.iterdir())
    Heartbeat.objects.filter(queue="scans").update(seen_at=F("seen_at") - timedelta(seconds=61))
    assert readyz() == (503, "no scans worker is alive\n")
    heartbeats.Heart("scans").beat()  # on another machine
    (tmp_path / "file").touch()
    settings.MEDIA_ROOT = tmp_path / "file"
    assert readyz() == (503, "the storage does not answer\n")


def test_a_cluster_that_is_busy_with_one_long_task_stays_alive(db, tmp_path, monkeypatch):
    monkeypatch.setattr(heartbeats, "BEAT_EVERY", 0)
    monkeypatch.setattr(Cluster, "running", True)
    monkeypatch.setattr(Cluster, "start", lambda self: None)
    cluster = Cluster("scans", "apps.pipeline.serving.cluster.do_nothing", {}, tmp_path)

    def seen_alive():
        Heartbeat.objects.all().delete()
        cluster.probed_at -= PROBE_EVERY
        cluster.tend()
        return heartbeats.clusters_alive()["scans"]

    assert not seen_alive()
    cluster.pulse.task_began()
    assert [seen_alive() for _ in range(3)] == [1, 1, 1]


def test_a_job_that_waits_out_an_outage_is_noticed(alive, upload):
    run = upload(wait=False)
    with scope(organization=run.organization):
        lease = Lease.claim(run)
        assert problems_with_work() == []
        lease.postpone(timedelta(seconds=10))
    assert problems_with_work() == ["a worker has met an outage or a full disk"]


def test_work_may_not_wait_too_long_though_a_probe_may(alive, upload, work):
    async_task("apps.pipeline.serving.cluster.do_nothing", cluster="entities")
    upload(wait=False)
    assert problems_with_work() == []
    OrmQ.objects.update(lock=timezone.now() - timedelta(minutes=16))
    assert problems_with_work() == ["work has waited too long in the small queue"]
    work()
    assert problems_with_work() == []


@pytest.mark.parametrize(
    ("sizes", "growing"),
    [
        ([20, 40, 60, 55, 100, 120, 140, 160, 180, 200, 220], True),
        ([0, 500, 480, 460, 440, 420, 400, 380, 360, 340, 320], False),
        ([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 500], False),
        (range(11), False),
        ([100, 200, 300], False),
    ],
)
def test_only_a_lasting_rise_is_a_growing_queue(alive, sizes, growing):
    for ago, jobs in enumerate(reversed(sizes)):
        BacklogSample.objects.create(minute=timezone.now() - timedelta(minutes=ago), jobs=jobs)
    assert problems_with_work() == ["the queue keeps growing"] * growing


def test_the_sweeper_samples_the_backlog_and_forgets_old_samples(upload):
    BacklogSample.objects.create(minute=timezone.now() - timedelta(hours=2), jobs=7)
    upload(wait=False)
    sweep()
    backlog.sample_backlog()
    assert set(BacklogSample.objects.values_list("jobs", flat=True)) == {1}


def test_a_service_is_asked_once_however_many_ask_and_however_it_hangs(monkeypatch):
    monkeypatch.setattr(readiness, "PATIENCE", 0.01)
    monkeypatch.setattr(readiness, "FRESH_FOR", 3600)
    answers, looks = threading.Event(), []

    def hang():
        looks.append(answers.wait(60))
        return []

    check = Check("database", hang)
    for _ in range(50):
        assert check.problems(check.refresh()) == ["the database does not answer"]
    answers.set()
    check.look.result()
    assert [check.problems(check.refresh()) for _ in range(50)] == [[]] * 50
    assert looks == [True]
