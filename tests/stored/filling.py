"""Fills the sample database by the REST API, notes what that answers, and backs it up."""

import io
import json

from django.conf import settings
from django.core.management import call_command

from tests.firms import firms
from tests.samples import PASSWORD, products
from tests.stored.calling import Caller
from tests.stored.contents import RULES

EMAIL = "admin@example.com"


def deliver_a_shop(call):
    """Gives the addresses of what it made."""
    call("post", "robots/", {"slug": "shop", "clients": [EMAIL], "keep_learning": False})
    for day in range(1, 6):
        call.upload("shop", products(60, day), day, mode="backfill")
    call("post", "robots/shop/train/")
    call("patch", "robots/shop/thresholds/", {"metrics": {"rows": {"min": 50}}})
    call("put", "robots/shop/rules/", RULES)
    call.upload("shop", products(60, 6), 6)
    call("post", "robots/shop/fire-drill/")
    records = products(60, 7)
    for record in records[::3]:
        record["price"] = None
    run = call.upload("shop", records, 7)
    snapshot = f"snapshots/{run['snapshot']}/"
    failed = [test["id"] for test in call("get", snapshot)["tests"] if test["result"] == "failed"]
    explanations = dict.fromkeys(failed, "The shop hides sold-out prices.")
    call("post", f"{snapshot}override/", {"explanations": explanations})
    call("post", f"{snapshot}approve/", {"temporarily": True})
    return [
        "robots/shop/rules/",
        "robots/shop/rules/history/",
        "robots/shop/fire-drill/",
        f"runs/{run['id']}/",
        *(f"{snapshot}{part}/" for part in ("samples", "changes", "timeline")),
        f"{snapshot}tests/{failed[0]}/records/",
    ]


def review_a_register(call):
    call("post", "robots/", {"slug": "firms"})
    call("put", "robots/firms/rules/", {"rules": [{"rule": "duplicates", "threshold": 90}]})
    run = f"runs/{call('post', 'robots/firms/runs/', {})['id']}/"
    call("post", f"{run}emits/", {"records": firms()}, headers={"Idempotency-Key": "first"})
    call("post", f"{run}finish/")
    group = call("get", f"{run}entities/sure/")["results"][0]
    call("post", f"{run}entities/review/", {"key": group["key"], "same": False})
    review = {"field": "phone", "value": "N/A", "kind": "placeholder"}
    call("post", "robots/firms/default-reviews/", review)
    return [
        run,
        *(f"{run}entities/{part}" for part in ("", "sure/", "default-values/")),
        "robots/firms/group-reviews/",
        "robots/firms/default-reviews/",
    ]


def main(samples):
    printed = io.StringIO()
    call_command("bootstrap", org="acme", email=EMAIL, password=PASSWORD, stdout=printed)
    key = printed.getvalue().split()[-1]
    call = Caller(key)
    paths = [*deliver_a_shop(call), *review_a_register(call), "members/", "webhooks/"]
    # Switched off, so that nothing is ever posted to it.
    call("post", "webhooks/", {"name": "Off", "url": "https://example.com/qc", "enabled": False})
    answers = {path: call("get", path) for path in paths}
    (samples / "answers.json").write_text(json.dumps(answers))
    receipt = call("get", f"snapshots/{call('get', 'robots/shop/latest/')['id']}/receipt/")
    (samples / "receipt.json").write_text(json.dumps(receipt, indent=1))
    logins = {"email": EMAIL, "password": PASSWORD, "key": key}
    (settings.SCRAPEQC_HOME / "logins.json").write_text(json.dumps(logins))
    call_command("backup", settings.SCRAPEQC_HOME / "backup", stdout=printed)
