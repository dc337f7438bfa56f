from datetime import timedelta

import pytest
from django.utils import timezone

from apps.approvals import rules, services
from apps.approvals.access import snapshot_of

RULES = [
    {"rule": "fill_rate", "field": "price", "threshold": 90},
    {"rule": "required", "field": "title"},
]


def records(count=30, no_price=0, no_title=0):
    return [
        {"id": n, "price": None if n < no_price else n, "title": "" if n < no_title else f"T{n}"}
        for n in range(count)
    ]


@pytest.fixture
def clock(monkeypatch):
    """Moves time forward."""
    real, ahead = timezone.now, []
    monkeypatch.setattr(timezone, "now", lambda: real() + sum(ahead, timedelta()))
    return lambda **span: ahead.append(timedelta(**span))


@pytest.fixture
def set_rules(scoped, robot, actors):
    return lambda new: rules.set_rules(actor=actors["developer"], robot=robot, rules=new)


@pytest.fixture
def snap(set_rules, upload):
    """Uploads a run to a robot that has RULES, and gives its snapshot."""
    set_rules(RULES)

    def make(count=30, no_price=0, no_title=0, **options):
        return snapshot_of(upload(records(count, no_price, no_title), **options))

    return make


@pytest.fixture
def send(actors):
    def override(snapshot):
        texts = {test.pk: "The site changed." for test in snapshot.tests.all() if test.blocking}
        return services.override(actor=actors["developer"], snapshot=snapshot, explanations=texts)

    return override
