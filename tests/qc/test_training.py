import random
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone
from django_q.models import OrmQ

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.services import switch_data_qc
from apps.qc.baseline import baseline_for
from apps.qc.services import mark_run, request_training, turn_off_qc
from apps.qc.thresholds import latest_training, threshold_table, thresholds_of
from apps.robots.services import update_robot
from apps.runs.services import check_again
from tests.samples import products

BROKEN = products(without=["price"])


@pytest.fixture
def developer(actors):
    return actors["developer"]


def ids(*runs):
    return [run.pk for run in runs]


def test_a_trained_robot_passes_a_good_run_and_fails_a_broken_one(trained_robot, history, upload):
    assert {(run.status, run.checked) for run in history} == {("OK", False)}
    good, broken = upload(), upload(BROKEN)
    assert (good.status, good.checked) == ("OK", True)
    assert broken.status == "QC_FAIL"
    assert "price" in broken.first_finding
    assert broken.first_finding == broken.findings[0].message


@pytest.mark.parametrize("seed", range(3))
def test_workers_may_take_tasks_in_any_order(robot, upload, developer, work, fresh, seed):
    before = [upload(products(seed=n), mode="backfill", wait=False) for n in range(5)]
    request_training(actor=developer, robot=robot)
    broken = upload(BROKEN, wait=False)
    request_training(actor=developer, robot=robot)
    tasks = list(OrmQ.objects.values("key", "payload", "lock")) * 2  # and each of them twice
    random.Random(seed).shuffle(tasks)
    OrmQ.objects.all().delete()
    OrmQ.objects.bulk_create(OrmQ(**task) for task in tasks)
    work()
    assert thresholds_of(robot).run_ids == ids(*before)
    assert fresh(broken).status == "QC_FAIL"
    assert not latest_training(robot).pending


def test_it_keeps_learning_from_ok_runs_alone(trained_robot, history, upload):
    good = upload()
    upload(BROKEN)
    assert upload(mode="trial").checked
    upload(files=[ContentFile(b'[{"a": 1}, {"a"', "cut.json")])
    assert thresholds_of(trained_robot).run_ids == ids(*history, good)


def test_learning_can_be_switched_off_and_on(trained_robot, history, upload, developer, work):
    update_robot(actor=developer, robot=trained_robot, keep_learning=False)
    good = upload()
    mark_run(actor=developer, run=history[0], status="QC_FAIL")
    work()
    assert thresholds_of(trained_robot).run_ids == ids(*history[1:])
    update_robot(actor=developer, robot=trained_robot, keep_learning=True)
    work()
    assert thresholds_of(trained_robot).run_ids == ids(*history[1:], good)


def test_a_mark_changes_what_is_learned_but_not_the_verdict(
    trained_robot, history, upload, developer, work, fresh
):
    run = upload(BROKEN)
    verdict = run.verdict.to_json()
    mark_run(actor=developer, run=run, status="OK")
    mark_run(actor=developer, run=history[-1], status="QC_FAIL")
    work()
    assert thresholds_of(trained_robot).run_ids == ids(*history[:-1], run)
    assert (fresh(run).status, fresh(run).verdict.to_json()) == ("OK", verdict)


def test_no_run_is_part_of_its_own_baseline(robot, history, upload, developer, work, fresh):
    broken = upload(BROKEN)
    request_training(actor=developer, robot=robot)
    work()
    assert broken.pk in thresholds_of(robot).run_ids
    check_again(actor=developer, run=broken)
    work()
    assert fresh(broken).status == "QC_FAIL"
    assert thresholds_of(robot).run_ids == ids(*history)


def test_a_late_arrival_is_judged_by_the_runs_before_it(trained_robot, history, upload, scoped):
    late = upload(mode="backfill", finished_at=history[-1].finished_at - timedelta(hours=12))
    assert baseline_for(late).lessons.run_ids == ids(*history[:-1])
    assert thresholds_of(trained_robot).run_ids == ids(*history[:-1], late, history[-1])


def test_a_run_older_than_all_others_is_still_judged(trained_robot, upload):
    long_ago = timezone.now() - timedelta(days=7)
    assert upload(BROKEN, mode="backfill", finished_at=long_ago).status == "QC_FAIL"


def test_a_mark_outlasts_checking_again(upload, developer, work, fresh):
    run = mark_run(actor=developer, run=upload(), status="QC_FAIL")
    check_again(actor=developer, run=run)
    work()
    assert (fresh(run).status, fresh(run).verdict_status) == ("QC_FAIL", "OK")


def test_only_a_judged_run_can_be_marked_and_only_with_a_verdict(upload, developer):
    run = upload(wait=False)
    with pytest.raises(Invalid):
        mark_run(actor=developer, run=run, status="FAILED")
    with pytest.raises(WrongState):
        mark_run(actor=developer, run=run, status="OK")


def test_training_with_no_good_run_says_so(robot, upload, developer, work):
    upload(mode="trial")
    with pytest.raises(WrongState, match="no OK run"):
        request_training(actor=developer, robot=robot)
    upload(files=[ContentFile(b'[{"a": 1}, {"a"', "cut.json")], wait=False)
    request_training(actor=developer, robot=robot)
    work()
    assert "no OK run" in latest_training(robot).error
    assert thresholds_of(robot) is None


def test_with_every_run_marked_bad_nothing_is_left_to_judge_by(robot, upload, developer, work):
    only = upload()
    request_training(actor=developer, robot=robot)
    work()
    mark_run(actor=developer, run=only, status="QC_FAIL")
    work()
    assert threshold_table(robot) == []
    assert not upload().checked
    assert upload().checked


def test_turning_qc_off_keeps_the_runs_and_calls_off_training(
    trained_robot, upload, developer, work, fresh, scoped
):
    request_training(actor=developer, robot=trained_robot)
    run = upload(BROKEN, wait=False)
    turn_off_qc(actor=developer, robot=trained_robot)
    work()
    assert (fresh(run).status, fresh(run).checked) == ("OK", False)
    assert thresholds_of(trained_robot) is None
    assert trained_robot.runs.count() == 7


def test_without_the_paid_feature_runs_are_only_measured(
    organization, robot, trained_robot, upload, developer
):
    switch_data_qc(actor=Actor.system(), organization=organization, enabled=False)
    run = upload(BROKEN)
    assert (run.status, run.checked, run.metrics["rows"]) == ("OK", False, len(BROKEN))
    with pytest.raises(WrongState, match="paid"):
        request_training(actor=developer, robot=robot)
