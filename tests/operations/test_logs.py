import json
import logging

import pytest

from apps.accounts.keys import create_key
from config.logs import JsonLines
from tests.pipeline.portal_process import Portal


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "apps")
    caplog.handler.setFormatter(JsonLines())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_a_job_a_page_and_a_call_each_log_one_line(lines, upload, client, members, actors):
    run = upload()
    _, key = create_key(
        actor=actors["admin"], organization=run.organization, name="k", role="admin"
    )
    headers = {"Authorization": f"Bearer {key}", "X-Request-ID": "from-the-proxy"}
    client.get(f"/api/v1/runs/{run.pk}/", headers=headers)
    client.force_login(members["admin"].user)
    shown = client.get(run.get_absolute_url(), headers={"X-Request-ID": "not an id"})

    job, call, page = (line for line in lines() if "run" in line)
    for line in job, call, page:
        assert (line["organization"], line["run"], line["level"]) == ("acme", run.pk, "INFO")
        assert {"time", "duration", "process"} <= line.keys()
    assert (job["job"], job["attempt"], job["outcome"]) == ("run", 1, "OK")
    assert (call["request_id"], call["status_code"]) == ("from-the-proxy", 200)
    assert page["request_id"] == shown["X-Request-ID"] != "not an id"


def test_a_refusal_carries_the_id_of_its_request_and_no_query(lines, client, db):
    response = client.get("/api/nothing?password=hunter2")
    assert [line["request_id"] for line in lines()] == [response["X-Request-ID"]] * 2
    assert "hunter2" not in str(lines())


def test_even_a_failure_to_start_is_json(tmp_path):
    ended = Portal(tmp_path, SCRAPEQC_LOG_FORMAT="json").manage("serve", "--port=70000")
    line = json.loads(ended.stderr)
    assert line["level"] == "ERROR"
    assert "--port must be between" in line["message"]
