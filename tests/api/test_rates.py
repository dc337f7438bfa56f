import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import django
import pytest
import time_machine

from tests.api.conftest import Api, refused


@pytest.fixture(autouse=True)
def low_limits(settings, tmp_path):
    settings.SCRAPEQC_HOME = tmp_path
    settings.SCRAPEQC_CALLS_PER_MINUTE = settings.SCRAPEQC_BAD_KEYS_PER_MINUTE = 2


def test_a_key_past_its_limit_waits_as_long_as_it_is_told(api, api_as):
    assert [api.get("robots/").status_code for _ in range(2)] == [200, 200]
    response = api.post("robots/", {"slug": "news"})
    assert refused(response, 429)["code"] == "rate_limited"
    assert api_as("viewer").get("robots/").status_code == 200
    with time_machine.travel(time.time() + int(response["Retry-After"])):
        assert api.get("robots/").json()["count"] == 0


def test_bad_keys_are_limited_and_never_lock_out_a_good_one(api):
    assert [Api(f"bad{n}").get("robots/").status_code for n in range(3)] == [401, 401, 429]
    assert api.get("robots/").status_code == 200


def calls_let_through(home):
    from django.conf import settings

    from apps.api.protocol.rates import _count

    settings.SCRAPEQC_HOME = home
    return sum(_count("shared", 5000) == 0 for _ in range(3000))


def test_processes_count_together(tmp_path):
    with ProcessPoolExecutor(2, get_context("spawn"), django.setup) as pool:
        assert sum(pool.map(calls_let_through, [tmp_path] * 2)) == 5000
