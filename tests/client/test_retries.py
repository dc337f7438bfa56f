import subprocess
import sys
import time

import pytest

from scrapeqc.client import Client, Unreachable
from scrapeqc.scrapy import failure_of
from tests.pipeline.portal_process import wait_for

FINE = (200, {}, '{"id": 7, "results": [], "next": null}')


@pytest.fixture
def file(tmp_path):
    (tmp_path / "run.jsonl").write_text('{"a": 1}\n')
    return tmp_path / "run.jsonl"


def test_a_retry_waits_as_told_and_keeps_its_key(site, file, tmp_path):
    site.answers = [FINE, (429, {"Retry-After": "1"}, ""), FINE]
    started = time.monotonic()
    assert Client(site.url, "key", unsent=tmp_path / "unsent").upload("shop", file) == 7
    assert time.monotonic() - started >= 1
    assert site.calls[1] == site.calls[2] and site.calls[1][1]


def test_pushing_a_kept_run_again_takes_it_over(site, file, tmp_path):
    site.answers = [FINE, (502, {}, ""), FINE]
    client = Client(site.url, "key", unsent=tmp_path / "unsent", patience=0)
    with pytest.raises(Unreachable, match="scrapeqc resend"):
        client.upload("shop", file)
    assert not Client(site.url, "another").kept_by_me(client.unsent()[0])
    client.upload("shop", file)
    assert site.calls[1] == site.calls[-1]
    assert client.unsent() == []


def test_an_idle_run_sends_heartbeats_and_an_exception_fails_it(site, tmp_path):
    site.answers = [FINE]
    client = Client(site.url, "key", unsent=tmp_path)
    with pytest.raises(KeyError), client.live("shop", heartbeat=0.02):
        wait_for(lambda: ("/api/v1/runs/7/heartbeat/", None) in site.calls, seconds=10)
        raise KeyError("price")
    assert site.calls[-1][0] == "/api/v1/runs/7/fail/"


@pytest.mark.parametrize(
    ("reason", "stats", "failed"),
    [
        ("finished", {}, False),
        ("finished", {"retry/max_reached": 1, "item_scraped_count": 90}, False),
        ("finished", {"retry/max_reached": 1}, True),
        ("shutdown", {"item_scraped_count": 90}, True),
    ],
)
def test_a_crawl_fails_if_it_was_cut_short_or_got_only_errors(reason, stats, failed):
    assert bool(failure_of(reason, stats)) == failed


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("client", {"django", "duckdb", "numpy"}), ("cli", {"requests", "tqdm", "scrapeqc.client"})],
)
def test_importing_loads_only_what_is_needed(module, unwanted):
    code = f"import sys, scrapeqc.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not unwanted & set(loaded)
