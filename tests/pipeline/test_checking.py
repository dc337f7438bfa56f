import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest
import time_machine
from django.core.files.base import ContentFile
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ

import scrapeqc
from apps.accounts.errors import WrongState
from apps.accounts.models import AuditEntry
from apps.pipeline.checking import check_run
from apps.pipeline.sweeper import sweep
from apps.robots.jobs import MAX_ATTEMPTS, Lease
from apps.robots.services import update_robot
from apps.runs.services import check_again


@pytest.fixture
def sweep_later(work):
    def sweep_and_work(minutes):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            sweep()
            work()

    return sweep_and_work


def test_unreadable_data_fails_the_run_with_its_cause_and_an_alert(upload, mailoutbox, scoped):
    run = upload(files=[ContentFile(b'[{"a": 1}, {"a"', "cut.json")])
    assert (run.status, run.attempts, run.metrics) == ("FAILED", 1, {})
    assert "cut.json" in run.findings[0].message
    assert run.files.get().content.size == 15
    sweep()
    assert {m.to[0] for m in mailoutbox} == {"developer@example.com", "customer@example.com"}


def test_damaged_records_fail_an_untrained_robots_run(upload):
    run = upload(files=[ContentFile(b'{"a": 1}\n{"a": \n{"a": 3}\n', "run.jsonl")])
    assert (run.status, run.rows) == ("QC_FAIL", 2)


def test_nul_and_lone_surrogates_in_the_data_complete(upload):
    assert upload([{"t": "a\x00b", "k\x00": 1}, {"t": "\ud83d"}]).status == "OK"


def test_checking_again_uses_the_robots_new_settings(upload, robot, actors, work, fresh):
    run = upload(files=[ContentFile(b'{"a": [{"x": 1}], "b": [{"x": 1}, {"x": 2}]}', "run.json")])
    assert run.status == "FAILED"
    update_robot(actor=actors["developer"], robot=robot, records_at="b")
    check_again(actor=actors["developer"], run=run)
    with pytest.raises(WrongState):
        check_again(actor=actors["developer"], run=run)
    work()
    assert (fresh(run).status, fresh(run).rows, fresh(run).first_finding) == ("OK", 2, "")


def test_the_sweeper_picks_up_a_lost_task(upload, sweep_later, fresh):
    run = upload(wait=False)
    OrmQ.objects.all().delete()
    sweep_later(minutes=2)
    assert fresh(run).status == "OK"


def test_a_dead_workers_run_is_taken_over_once_its_lease_ends(
    upload, work, sweep_later, fresh, scoped
):
    run = upload(wait=False)
    dead = Lease.claim(run)
    work()
    assert fresh(run).status == "CHECKING"
    sweep_later(minutes=1)
    assert (fresh(run).status, fresh(run).attempts) == ("OK", 2)
    assert not dead.renew()
    assert not dead.finish()


def test_a_run_that_the_kernel_always_kills_fails_in_the_end(
    upload, sweep_later, fresh, monkeypatch
):
    monkeypatch.setattr(scrapeqc, "check", lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
    run = upload()
    for attempt in range(1, MAX_ATTEMPTS):
        assert (fresh(run).status, fresh(run).attempts) == ("CHECKING", attempt)
        sweep_later(minutes=attempt)
    assert fresh(run).status == "FAILED"
    assert "tried 5 times" in fresh(run).first_finding
    assert "The system killed the work" in fresh(run).first_finding


def test_a_run_that_always_takes_its_worker_with_it_fails_in_the_end(
    upload, sweep_later, fresh, scoped
):
    run = upload(wait=False)
    for minutes in range(MAX_ATTEMPTS):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            assert Lease.claim(run)
    sweep_later(minutes=10)
    assert (fresh(run).status, fresh(run).pending) == ("FAILED", False)
    assert "out of memory" in fresh(run).first_finding


def test_a_check_past_the_time_limit_is_stopped(upload, settings, monkeypatch):
    settings.SCRAPEQC_CHECK_SECONDS = 0.1
    monkeypatch.setattr(scrapeqc, "check", lambda *_, **__: time.sleep(60))
    assert "time limit of 0.1 seconds" in upload().first_finding
    assert not list(settings.FILE_UPLOAD_TEMP_DIR.iterdir())


def test_a_check_past_the_memory_limit_is_stopped(upload, settings, monkeypatch):
    settings.SCRAPEQC_CHECK_MEMORY_MB = psutil.Process().memory_info().rss // 2**20 + 20
    size = 200 * 2**20
    monkeypatch.setattr(scrapeqc, "check", lambda *_, **__: (b"x" * size, time.sleep(20)))
    assert "memory limit" in upload().first_finding


@pytest.mark.django_db(transaction=True)
def test_workers_that_race_for_a_run_check_it_once(upload, fresh, scoped):
    run = upload(wait=False)

    def worker(_):
        check_run(run.pk)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(worker, range(4)))
    assert (fresh(run).status, fresh(run).attempts) == ("OK", 1)
    assert AuditEntry.objects.filter(action="run.checked").count() == 1
