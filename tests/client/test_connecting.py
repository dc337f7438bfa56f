"""The manual's examples and real crawls, against a real `serve`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from scrapeqc.client import Client
from tests.pipeline.portal_process import Portal, wait_for

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
EXAMPLES = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/connecting.md").read_text(), re.S)


class User:
    def __init__(self, url, key, folder):
        self.client = Client(url, key, unsent=folder)
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "SCRAPEQC_URL": url,
            "SCRAPEQC_API_KEY": key,
            "SCRAPEQC_UNSENT": str(folder),
        }

    def api(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.env['SCRAPEQC_API_KEY']}"}
        url = f"{self.client.url}/api/v1/{path}"
        response = requests.request(method, url, json=body, headers=headers, timeout=30)
        assert response.ok, response.text
        return response.json() if response.content else None

    def run(self, *command, exits=0, **env):
        done = subprocess.run(
            command, env=self.env | env, cwd=ROOT, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout + done.stderr

    def latest(self, robot):
        return self.client.wait(self.api("GET", f"robots/{robot}/runs/")["results"][0]["id"], 60)

    def train(self, robot):
        self.api("POST", f"robots/{robot}/train/")
        wait_for(lambda: self.api("GET", f"robots/{robot}/thresholds/")["metrics"])


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    folder = tmp_path_factory.mktemp("connecting")
    portal = Portal(folder)
    key = portal.manage("bootstrap", "--org=acme", "--email=admin@example.com").stdout.split()[-1]
    with portal.running("serve"):
        yield User(portal.url, key, folder / "unsent")


def test_the_examples_run_and_push_exits_by_the_verdict(user, tmp_path):
    user.api("POST", "robots/", {"slug": "shop"})
    for language, code in EXAMPLES:
        user.run(*(["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]), code)
    push = ["scrapeqc", "push", "--robot=shop", "--wait"]
    user.run(*push, "examples/good", "--backfill")
    assert user.api("GET", "robots/shop/runs/")["count"] == 6 + 4
    assert "--backfill" in user.run(*push, "examples/good", exits=2)

    user.api("PUT", "robots/shop/rules/", {"rules": [{"rule": "min_records", "threshold": 99}]})
    assert "FAILED  " in user.run(*push, "examples/next.jsonl", exits=1)
    (tmp_path / "run.gz").write_bytes(b"\x1f\x8b\x08 cut off")
    assert "FAILED" in user.run(*push, tmp_path / "run.gz", exits=2)


def test_a_crawl_outlives_an_outage_and_a_new_layout_is_caught(user, site, dead_url):
    def crawl(price_class, status=200, **env):
        row = '<li><a href="/p/{0}">x</a><b class="{1}">{0}.50</b></li>'
        site.answers = [(status, {}, "".join(row.format(n, price_class) for n in range(600)))]
        spider = ["runspider", "tests/client/spider.py", f"-asite={site.url}", "-LINFO"]
        extension = next(code for _, code in EXAMPLES if code.startswith("EXTENSIONS"))
        settings = [f"-s{extension.replace(' ', '')}", "-sTELNETCONSOLE_ENABLED=0"]
        return user.run("scrapy", *spider, *settings, **env)

    user.api("POST", "robots/", {"slug": "crawled"})
    assert "scrapeqc resend" in crawl("price", SCRAPEQC_URL=dead_url, SCRAPEQC_PATIENCE="0")
    user.run("scrapeqc", "resend", *user.client.unsent())
    assert user.client.unsent() == []
    good = user.latest("crawled")
    assert (good.status, good.run["rows"], good.run["emits"]) == ("OK", 600, 2)

    user.train("crawled")
    crawl("cost", SCRAPEQC_TRIAL="1")
    broken = user.latest("crawled")
    assert (broken.status, broken.run["mode"]) == ("QC_FAIL", "trial")
    assert "price" in broken.findings[0]

    crawl("price", status=503)
    failed = user.latest("crawled")
    assert failed.status == "FAILED"
    assert "1 request reached the limit of retries" in failed.findings[0]


def test_resend_sends_a_kept_upload_once_and_what_a_killed_scraper_left(user, dead_url, tmp_path):
    user.api("POST", "robots/", {"slug": "kept"})
    file = tmp_path / "März.jsonl"
    file.write_text('{"a": 1}\n')
    push = ["scrapeqc", "push", file, "--robot=kept", "--patience=0"]
    user.run(*push, exits=2, SCRAPEQC_URL=dead_url)
    file.unlink()
    copy = shutil.copytree(user.client.unsent()[0], tmp_path / "copy")
    assert user.client.resend(user.client.unsent()[0]) == user.client.resend(copy)
    assert user.latest("kept").run["rows"] == 1

    killed = (
        "import os; from scrapeqc.client import Client; run = Client().live('kept');"
        "[run.add({'n': n}) for n in range(1234)]; os._exit(9)"
    )
    user.run(sys.executable, "-c", killed, exits=9)
    user.run("scrapeqc", "resend")
    died = user.latest("kept")
    assert (died.status, died.run["rows"]) == ("FAILED", 1234)
