"""Random actions by random roles, held to an account that the test keeps by itself."""

import random
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.errors import ServiceError
from apps.approvals import services
from apps.approvals.deadlines import act_on_deadlines
from apps.approvals.models import UNDECIDED, Decision, Snapshot
from apps.qc.services import mark_run
from apps.robots.services import update_robot

ACTIONS = ["override"] * 4 + ["decide"] * 6 + ["wait"] * 3
ACTIONS += ["approve", "reject", "deliver", "send_back", "withdraw", "mark"]


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_delivered_unless_it_passed_was_accepted_or_waited(
    seed, snap, actors, robot, clock
):
    dice = random.Random(seed)
    update_robot(actor=actors["admin"], robot=robot, replace_snapshots=seed % 2 == 0)
    accepted, rejected, waited = defaultdict(set), defaultdict(set), {}
    delivered = {}

    def act(name, role, snapshot):
        who, key = {"actor": actors[role], "snapshot": snapshot}, snapshot.pk
        failed = [test.pk for test in snapshot.tests.all() if test.blocking]
        if name == "wait":
            days = dice.choice([1, 6, 13])
            clock(days=days)
            waited.update({k: n + days for k, n in waited.items() if not rejected[k]})
            act_on_deadlines()
        elif name == "mark":
            mark_run(actor=actors[role], run=snapshot.run, status="QC_FAIL")
            accepted[key].discard(snapshot.tests.last().pk)
            waited.pop(key, None)
        elif name == "override":
            services.override(**who, explanations=dict.fromkeys(failed, "Why."))
            waited[key], rejected[key] = 0, set()
        elif name == "decide":
            test, decision = dice.choice(failed or [0]), dice.choice(Decision.values)
            services.decide(**who, test=test, decision=decision, threshold=80, reason="Why.")
            accepted[key].discard(test)
            rejected[key].discard(test)
            if decision == "custom_threshold":
                waited.pop(key)
            else:
                (rejected if decision == "reject" else accepted)[key].add(test)
        elif name == "approve":
            services.approve(**who, temporarily=dice.random() < 0.8)
            accepted[key].update(failed)
        elif name in ("reject", "withdraw"):
            getattr(services, name)(**who, reason="Why.")
            rejected[key].add("whole")
        else:
            getattr(services, name)(**who)
        if name in ("decide", "approve", "deliver", "reject", "send_back"):
            assert role in ("customer", "admin")

    for _ in range(200):
        waiting = list(Snapshot.objects.filter(state__in=UNDECIDED))
        if not waiting or dice.random() < 0.02:
            snap(no_price=dice.choice([0, 10, 20]), no_title=dice.choice([0, 1, 1]))
        else:
            among = waiting if dice.random() < 0.9 else list(Snapshot.objects.all())
            with suppress(ServiceError):
                act(dice.choice(ACTIONS), dice.choice(list(actors)), dice.choice(among))
        for snapshot in Snapshot.objects.exclude(delivered_at=None):
            key = snapshot.pk
            if key not in delivered:
                failed = {test.pk for test in snapshot.tests.all() if test.blocking}
                assert not rejected[key]
                if snapshot.delivered_as == "automatically":
                    assert waited[key] >= 14
                    assert timezone.now() - snapshot.sent_at >= timedelta(days=14)
                else:
                    assert failed <= accepted[key]
            assert delivered.setdefault(key, snapshot.delivered_at) == snapshot.delivered_at
    assert any(waited.get(key) is not None for key in delivered)
