from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.actors import Actor
from apps.accounts.call_counts import Reserves
from apps.accounts.keys import create_key
from apps.accounts.limits import set_limits
from apps.accounts.models import CallCount
from tests.api.conftest import Api, refused

MINUTES = count(30_000_000, 100)


@pytest.fixture(autouse=True)
def clock():
    """It stands still, in a minute for which this process has reserved nothing."""
    with time_machine.travel(next(MINUTES) * 60 + 15, tick=False) as traveller:
        yield traveller


def test_a_key_past_its_limit_waits_as_long_as_it_is_told(api, api_as, settings, clock):
    settings.SCRAPEQC_CALLS_PER_MINUTE = 2
    assert [api.get("robots/").status_code for _ in range(2)] == [200, 200]
    response = api.post("robots/", {"slug": "news"})
    assert refused(response, 429)["code"] == "rate_limited"
    assert api_as("viewer").get("robots/").status_code == 200
    clock.shift(int(response["Retry-After"]))
    assert api.get("robots/").json()["count"] == 0


def test_more_keys_do_not_get_round_the_organizations_limit(organization, api_as, outsider):
    set_limits(actor=Actor.system(), organization=organization, calls_per_minute=2)
    answers = [api_as("admin").get("organization/limits/") for _ in range(3)]
    assert [answer.json()["calls_this_minute"] for answer in answers[:2]] == [1, 2]
    assert "This organization may make 2 calls a minute" in refused(answers[2], 429)["message"]
    _, secret = create_key(
        actor=Actor.for_member(outsider), organization=outsider.organization, name="k", role="admin"
    )
    assert Api(secret).get("robots/").status_code == 200
    set_limits(actor=Actor.system(), organization=organization, calls_per_minute=3)
    assert api_as("viewer").get("robots/").status_code == 200


def test_bad_keys_are_limited_and_never_lock_out_a_good_one(api, settings):
    settings.SCRAPEQC_BAD_KEYS_PER_MINUTE = 2
    assert [Api(f"bad{n}").get("robots/").status_code for n in range(3)] == [401, 401, 429]
    assert api.get("robots/").status_code == 200


def test_few_calls_are_counted_in_the_database_and_old_counts_go(api, clock):
    api.get("robots/")
    clock.shift(3600)
    api.get("robots/")
    with CaptureQueriesContext(connection) as queries:
        api.get("robots/")
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert CallCount.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_processes_count_together():
    def calls_let_through(process):
        try:
            return sum(process.take("shared", 5000) for _ in range(5000))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(calls_let_through, [Reserves(1) for _ in range(4)])) == 5000
