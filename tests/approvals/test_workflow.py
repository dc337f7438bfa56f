from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.alerts.models import OutboxEmail
from apps.alerts.notifications import mark_read, unread_count
from apps.approvals import services
from apps.approvals.access import latest_delivery, snapshot_of, timeline, waiting_for_user
from apps.approvals.models import Snapshot
from apps.approvals.rules import rules_of
from apps.pipeline.sweeper import sweep
from apps.qc.services import mark_run, turn_off_qc
from apps.robots.services import update_robot
from apps.runs.services import check_again
from tests.approvals.conftest import RULES
from tests.samples import products


@pytest.fixture
def decide(actors):
    def choose(snapshot, position, decision, **options):
        test = snapshot.tests.get(position=position)
        return services.decide(
            actor=actors["customer"], snapshot=snapshot, test=test, decision=decision, **options
        )

    return choose


def test_a_run_that_passes_is_delivered_and_its_people_are_told(snap, members):
    snapshot, customer = snap(), members["customer"].user
    assert (snapshot.state, snapshot.delivered_as) == ("delivered", "all_tests_passed")
    assert [t.result for t in snapshot.tests.all()] == ["passed", "passed", "not_evaluated"]
    told = set(OutboxEmail.objects.values_list("recipient", flat=True))
    assert told == {"customer@example.com", "developer@example.com"}
    assert (unread_count(customer), mark_read(user=customer), unread_count(customer)) == (1, 1, 0)


def test_backfills_and_trials_make_no_snapshot(snap):
    assert snap(mode="backfill") is snap(mode="trial") is None


def test_an_empty_run_goes_to_the_developer(snap, set_rules, upload):
    set_rules([])
    assert snapshot_of(upload([])).state == "with_developer"


def test_an_override_explains_every_failed_test(snap, send, actors, members):
    snapshot = snap(no_price=10)
    assert list(waiting_for_user(members["developer"].user)) == [snapshot]
    assert not waiting_for_user(members["customer"].user)
    with pytest.raises(Invalid, match="Explain"):
        services.override(actor=actors["developer"], snapshot=snapshot, explanations={})
    send(snapshot)
    assert list(waiting_for_user(members["customer"].user)) == [snapshot]


def test_neither_developers_nor_viewers_nor_staff_approve(snap, send, actors, staff):
    snapshot = send(snap(no_price=10))
    for actor in (actors["developer"], actors["viewer"], Actor.for_staff(staff)):
        with pytest.raises(Forbidden):
            services.approve(actor=actor, snapshot=snapshot)


def test_approve_lowers_thresholds_but_only_ignores_required(snap, send, actors, robot):
    snapshot = send(snap(no_price=10, no_title=1))
    assert [p.threshold for p in services.approval_plan(snapshot)] == [66.66, None]
    services.approve(actor=actors["customer"], snapshot=snapshot)
    assert [rule.threshold for rule in rules_of(robot).rules] == [66.66, None]
    assert snapshot.rules.rules[0].threshold == 90
    assert snap(no_price=10).delivered_as == "all_tests_passed"


def test_approval_until_a_date_covers_what_is_no_worse(snap, send, actors, clock):
    until = timezone.localdate() + timedelta(days=3)
    services.approve(actor=actors["customer"], snapshot=send(snap(no_price=10)), until=until)
    assert snap(no_price=8).delivered_as == "approved_temporarily"
    assert snap(no_price=11).state == "with_developer"
    clock(days=4)
    assert snap(no_price=8).state == "with_developer"


def test_data_qc_approved_until_a_date_covers_only_the_same_fault(
    trained_robot, actors, upload, send, scoped
):
    update_robot(actor=actors["developer"], robot=trained_robot, delivery=True)
    snapshot = send(snapshot_of(upload(products(count=100))))
    services.approve(actor=actors["customer"], snapshot=snapshot, until=timezone.localdate())
    assert snapshot_of(upload(products(count=100))).delivered_as == "approved_temporarily"
    for worse in (products(count=50), products(count=100, without=["price"])):
        assert snapshot_of(upload(worse)).state == "with_developer"


def test_a_custom_threshold_is_tested_again_and_returns(snap, send, decide, robot):
    snapshot = decide(send(snap(no_price=10)), 0, "custom_threshold", threshold=50)
    assert (snapshot.state, snapshot.tests.first().result) == ("with_developer", "passed")
    assert rules_of(robot).rules[0].threshold == 50


def test_taking_back_set_to_achieved_restores_the_rule(snap, send, decide, robot):
    snapshot = decide(send(snap(no_price=10)), 0, "set_to_achieved")
    assert rules_of(robot).rules[0].threshold == 66.66
    decide(snapshot, 0, "ignore_once")
    assert rules_of(robot).rules[0].threshold == 90


def test_deliver_needs_all_accepted_and_send_back_one_rejected(snap, send, decide, actors):
    snapshot, customer = send(snap(no_price=10, no_title=1)), actors["customer"]
    with pytest.raises(Invalid):
        decide(snapshot, 1, "set_to_achieved")
    decide(snapshot, 0, "ignore_once")
    for action in (services.deliver, services.send_back):
        with pytest.raises(WrongState):
            action(actor=customer, snapshot=snapshot)
    decide(snapshot, 1, "reject", reason="We need titles.")
    assert services.send_back(actor=customer, snapshot=snapshot).state == "rejected"
    assert [test.decision for test in send(snapshot).tests.all()] == ["ignore_once", "", ""]
    decide(snapshot, 1, "ignore_once")
    assert services.deliver(actor=customer, snapshot=snapshot).delivered_as == "approved"


def test_the_clock_stands_while_a_test_is_rejected(snap, send, decide, clock, fresh):
    snapshot = send(snap(no_price=10))

    def state_after(**span):
        clock(**span)
        sweep()
        return fresh(snapshot).state

    assert state_after(days=13) == "with_customer"
    assert OutboxEmail.objects.get(subject__contains="Reminder").recipient == "customer@example.com"
    decide(snapshot, 0, "reject", reason="No.")
    assert state_after(days=30) == "with_customer"
    decide(snapshot, 0, "ignore_once")
    assert state_after(hours=23) == "with_customer"
    assert state_after(hours=2) == "delivered"
    assert fresh(snapshot).delivered_as == "automatically"


def test_one_with_the_customer_stays_until_a_newer_is_delivered(snap, send, fresh):
    sent, held, newer = send(snap(no_price=10)), snap(no_price=11), snap(no_price=12)
    assert (fresh(sent).state, fresh(held).state) == ("with_customer", "replaced")
    snap()
    assert fresh(sent).state == fresh(newer).state == "replaced"


def test_a_robot_can_replace_none_and_always_ask(snap, robot, actors, fresh):
    update_robot(actor=actors["developer"], robot=robot, replace_snapshots=False, ask_approval=True)
    held, asked = snap(no_price=10), snap()
    assert (fresh(held).state, asked.state) == ("with_developer", "with_customer")


def test_a_loosened_rule_is_shown_to_the_customer(snap, set_rules):
    snap()
    set_rules([*RULES, {"rule": "uniqueness", "field": "id"}])
    assert snap().state == "delivered"
    set_rules([{**RULES[0], "threshold": 10}, RULES[1]])
    snapshot = snap(no_price=10)
    assert snapshot.state == "with_customer"
    assert [reason.split()[0] for reason in snapshot.approval_reasons] == ["Changed", "Removed"]


def test_turning_qc_off_asks_for_approval(trained_robot, actors, upload, scoped):
    update_robot(actor=actors["developer"], robot=trained_robot, delivery=True)
    assert snapshot_of(upload()).state == "delivered"
    turn_off_qc(actor=actors["developer"], robot=trained_robot)
    assert snapshot_of(upload()).state == "with_customer"


def test_the_latest_delivery_goes_by_run_time_and_falls_back(snap, robot, actors):
    newest, late = snap(), snap(finished_at=timezone.now() - timedelta(days=1))
    assert latest_delivery(robot) == newest
    services.withdraw(actor=actors["developer"], snapshot=newest, reason="Wrong currency.")
    assert latest_delivery(robot) == snap().previous == late


def test_a_repaired_run_passes_against_the_last_clean_delivery(snap, set_rules, send, actors):
    set_rules([{"rule": "size_change", "threshold": 10}])
    snap()
    services.approve(actor=actors["customer"], snapshot=send(snap(count=10)))
    assert snap().delivered_as == "all_tests_passed"


def test_marking_a_run_calls_its_snapshot_back_for_good(snap, send, actors, fresh):
    snapshot = send(snap(no_price=10))
    for status in ("QC_FAIL", "OK"):
        mark_run(actor=actors["developer"], run=snapshot.run, status=status)
        assert (fresh(snapshot).state, snapshot.tests.last().result) == ("with_developer", "failed")


def test_checking_again_repeats_no_delivery_and_loses_no_decision(snap, send, actors, work):
    for snapshot in (snap(), send(snap(no_price=10))):
        check_again(actor=actors["developer"], run=snapshot.run)
        work()
        again = snapshot_of(snapshot.run)
        assert (again, again.revision) == (snapshot, snapshot.revision)


def test_rules_that_change_during_the_scan_are_tested_afresh(snap, set_rules, monkeypatch):
    from apps.pipeline import attempts

    real = attempts.run_in_child

    def change_meanwhile(*args, **options):
        set_rules([{"rule": "min_records", "threshold": 1000}])
        return real(*args, **options)

    monkeypatch.setattr(attempts, "run_in_child", change_meanwhile)
    assert snap().state == "with_developer"


def test_a_stale_page_changes_nothing(snap, send, decide):
    snapshot = send(snap(no_price=10))
    seen = snapshot.revision
    decide(snapshot, 0, "reject", reason="No.", revision=seen)
    with pytest.raises(WrongState, match="changed since"):
        decide(snapshot, 0, "ignore_once", revision=seen)


def test_the_database_refuses_a_delivery_without_its_record(snap):
    snapshot = snap(no_price=10)
    with pytest.raises(IntegrityError), transaction.atomic():
        Snapshot.objects.filter(pk=snapshot.pk).update(state="delivered")


@pytest.mark.django_db(transaction=True)
def test_of_people_acting_at_once_exactly_one_succeeds(snap, send, actors, fresh):
    snapshot, start = send(snap(no_price=10)), Barrier(6)

    def act(action):
        mine = fresh(snapshot)
        start.wait()
        try:
            return action(actor=actors["customer"], snapshot=mine, reason="Because.").state
        except WrongState:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(act, [services.approve, services.reject] * 3))
    assert list(filter(None, outcomes)) == [fresh(snapshot).state]
    assert timeline(snapshot).count() == 3
