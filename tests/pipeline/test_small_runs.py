import time

import pytest
from django.utils.module_loading import import_string
from django_q.models import OrmQ

import scrapeqc
from apps.accounts.actors import Actor
from apps.pipeline import child
from apps.robots.services import create_robot
from tests.samples import products


@pytest.fixture
def work_as(monkeypatch, db):
    """Does what one cluster would, while all the others are busy."""

    def work(cluster):
        monkeypatch.setenv("Q_CLUSTER_NAME", cluster)
        while queued := OrmQ.objects.filter(key=cluster).order_by("pk").first():
            task = queued.task
            queued.delete()
            import_string(task["func"])(*task["args"])

    return work


def test_a_small_run_is_judged_while_another_organizations_huge_runs_wait(
    upload, outsider, work_as, fresh, settings
):
    settings.SCRAPEQC_SMALL_RUN_BYTES = 10_000
    actor = Actor.for_member(outsider)
    theirs = create_robot(actor=actor, organization=outsider.organization, slug="huge")
    many = [{"id": number} for number in range(2000)]
    huge = [upload(many, actor=actor, robot=theirs, wait=False) for _ in range(4)]
    small = upload([{"id": 1}], wait=False)
    work_as("small")
    assert fresh(small).status == "OK"
    assert {(fresh(run).status, fresh(run).attempts) for run in huge} == {("CHECKING", 0)}
    work_as("scans")
    assert {fresh(run).status for run in huge} == {"OK"}


def test_a_run_that_only_looks_small_is_handed_over(upload, work_as, fresh, monkeypatch):
    run = upload(products(), wait=False)
    OrmQ.objects.create(**OrmQ.objects.values("key", "payload", "lock").get())  # woken twice
    with monkeypatch.context() as slowly:
        slowly.setattr(child, "RENEW_SECONDS", 0)
        slowly.setattr(scrapeqc, "check", lambda *args, **options: time.sleep(30))
        work_as("small")
    assert (fresh(run).status, fresh(run).attempts) == ("CHECKING", 1)
    work_as("scans")
    assert fresh(run).status == "OK"
