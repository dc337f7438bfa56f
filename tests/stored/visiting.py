"""Restores a sample database, upgrades it, and uses it as its people would."""

import hashlib
import json

from django.conf import settings
from django.core.management import call_command
from django.test import Client

from apps.pipeline.management.migrating import migrate_quietly
from tests.stored.calling import Caller
from tests.stored.contents import lost


def records_of(path):
    return map(json.loads, path.read_text().splitlines())


def read_pages(logins, receipt):
    browser = Client()
    browser.post("/accounts/login/", {"login": logins["email"], "password": logins["password"]})
    for page, words in {
        "robots/shop/": "rows",
        "robots/shop/fields/": "price",
        "robots/shop/thresholds/": "price_cnt",
        f"runs/{receipt['run']}/": "price is empty",
        f"snapshots/{receipt['snapshot']}/": "The shop hides sold-out prices.",
        "webhooks/": "example.com",
        "audit/": logins["email"],
    }.items():
        response = browser.get(f"/o/acme/{page}")
        assert response.status_code == 200 and words in response.text, (page, response)


def main(samples):
    call_command("restore", settings.SCRAPEQC_HOME / "backup")
    migrate_quietly()
    logins = json.loads((settings.SCRAPEQC_HOME / "logins.json").read_text())
    receipt = json.loads((samples / "receipt.json").read_text())
    read_pages(logins, receipt)

    call, snapshot = Caller(logins["key"]), f"snapshots/{receipt['snapshot']}/"
    answers = json.loads((samples / "answers.json").read_text())
    answers[f"{snapshot}receipt/"] = receipt
    losses = list(lost(answers, {path: call("get", path) for path in answers}))
    assert not losses, losses
    delivery = call("get", "robots/shop/latest/download/")
    assert hashlib.sha256(delivery).hexdigest() == receipt["files"][0]["sha256"]

    good = call.upload("shop", records_of(samples / "good.jsonl"), 8)
    assert (good["status"], good["checked"]) == ("OK", True), good["findings"]
    assert call("get", f"snapshots/{good['snapshot']}/")["state"] == "delivered"
    broken = call.upload("shop", records_of(samples / "broken.jsonl"), 9)
    assert broken["status"] == "QC_FAIL" and broken["findings"][0]["field"] == "price", broken

    before = call("get", "robots/shop/thresholds/")
    call("post", "robots/shop/train/")
    after = call("get", "robots/shop/thresholds/")
    assert after["metrics"] != before["metrics"] and after["metrics"]["rows"]["min"] == 50, after
