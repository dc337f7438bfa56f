"""The settings that docs/deployment.md gives for a portal behind a TLS proxy."""

import json
import secrets

from tests.pipeline.portal_process import Portal

CHECK_AND_VISIT = """
import json
from django.core.management import call_command
from django.test import Client

call_command("check", deploy=True, fail_level="WARNING")
client, proxied = Client(headers={"Host": "localhost"}), {"X-Forwarded-Proto": "https"}
page = client.get("/api/v1/docs/", headers=proxied)
print(json.dumps({
    "healthz": client.get("/healthz").status_code,
    "plain": client.get("/accounts/login/").get("Location"),
    "proxied": [page.status_code, page.get("Strict-Transport-Security")],
}))
"""


def test_the_deployment_check_is_clean_and_only_probes_may_use_plain_http(tmp_path):
    key = secrets.token_urlsafe(50)
    portal = Portal(tmp_path, SCRAPEQC_URL="https://qc.example.com", SCRAPEQC_SECRET_KEY=key)
    done = portal.manage("shell", "--no-imports", "-c", CHECK_AND_VISIT)
    assert done.returncode == 0, done.stderr
    assert "identified no issues" in done.stdout
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "healthz": 200,
        "plain": "https://qc.example.com/accounts/login/",
        "proxied": [200, "max-age=2592000; includeSubDomains"],
    }
