import gzip
import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.pipeline.sweeper import sweep
from apps.runs.models import Emit
from tests.api.conftest import refused
from tests.samples import products


class Live:
    def __init__(self, api, **options):
        response = api.post("robots/shop/runs/", options)
        assert (response.status_code, response.json()["status"]) == (201, "RUNNING")
        self.api, self.id = api, response.json()["id"]

    def post(self, call, key=None, **body):
        headers = {"Idempotency-Key": key} if key else None
        return self.api.post(f"runs/{self.id}/{call}/", body, headers=headers)

    def raw(self, content, **headers):
        path = f"runs/{self.id}/emits/"
        return self.api.post(path, content, content_type="application/json", headers=headers)

    def get(self):
        return self.api.get(f"runs/{self.id}/").json()

    def files(self):
        return {f["name"]: self.api.get(f["download"]).getvalue() for f in self.get()["files"]}


@pytest.fixture
def live(api, robot):
    return lambda **options: Live(api, **options)


@pytest.fixture
def later(monkeypatch, work):
    """Moves the clock on, and does what is then due."""

    def move(**span):
        then, real = timedelta(**span), timezone.now
        monkeypatch.setattr(timezone, "now", lambda: real() + then)
        for _ in range(2):
            sweep()
            work()

    return move


def owners(mail):
    return [message for message in mail if message.to == ["developer@example.com"]]


def test_a_run_is_judged_once_all_forks_have_finished(live, work):
    run = live(forks=2)
    run.post("emits", records=[{"a": 1}], fork=1)
    run.post("emits", records=[{"a": 2}, {"a": 3}])
    assert run.post("finish", fork=0).json()["status"] == "RUNNING"
    assert "Fork 0 has finished" in refused(run.post("emits", records=[]), 409)["message"]
    assert run.post("finish", fork=1).json()["status"] == "CHECKING"
    work()
    metrics = run.get()["metrics"]
    assert (metrics["rows"], metrics["emits"]) == (3, 2)
    assert 0 < metrics["duration"] < 60
    assert list(run.files()) == ["fork 0.jsonl", "fork 1.jsonl"]
    for call in ("heartbeat", "finish", "fail"):
        refused(run.post(call), 409)
    with scopes_disabled():
        assert not Emit.objects.exclude(content=b"").exists()


def test_a_repeated_emit_is_stored_once_even_after_the_finish(live, work):
    run = live()
    for _ in range(2):
        assert run.post("emits", "k", records=[{"a": 1}]).status_code == 201
    refused(run.post("emits", "k", records=[{"a": 2}]), 400)
    run.post("finish")
    work()
    assert run.post("emits", "k", records=[{"a": 1}]).headers["Idempotent-Replayed"] == "true"
    refused(run.post("emits", "new", records=[{"a": 1}]), 409)
    assert (run.get()["rows"], run.get()["emits"]) == (1, 1)


def test_records_are_kept_as_they_were_spelled(live, work):
    run = live()
    lines = [
        rb'{"p":NaN,"q":-Infinity,"t":"\ud83d NaN \\ud"}',
        b'{"id":12345678901234567890123,"p":1.10}',
    ]
    body = b'{"table":"NaN","records":[%s,\n{\n"p":2}]}' % b",".join(lines)
    assert run.raw(gzip.compress(body), **{"Content-Encoding": "gzip"}).status_code == 201
    run.post("finish")
    work()
    assert run.files() == {"NaN fork 0.jsonl": b"\n".join([*lines, b'{"p":2}\n'])}
    assert (run.get()["status"], run.get()["metrics"]["NaN/p_cnt"]) == ("OK", 2)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"records":[{},3]}', "Record 2"),
        (b'{"record":[]}', "unknown field"),
        (b'{"records":[{"a":', "truncated"),
        (b'{"records":[],"fork":1}', "forks=1"),
        (b'{"records":[' + b"[" * 100_000, "nested"),
    ],
    ids=range(5),
)
def test_a_bad_emit_is_refused_with_its_cause(live, body, cause):
    run = live()
    assert cause in refused(run.raw(body), 400)["message"]
    assert run.get()["forks"][0]["emits"] == 0


def test_an_emit_that_unpacks_past_the_limit_is_refused(live):
    refused(live().raw(gzip.compress(b" " * 2**26, 1), **{"Content-Encoding": "gzip"}), 413)


def test_named_and_unnamed_tables_are_tested_and_delivered_together(live, api, work):
    rules = [{"rule": "required", "field": "a"}, {"rule": "required", "field": "b", "table": "t"}]
    assert api.put("robots/shop/rules/", {"rules": rules}).status_code == 200
    run = live()
    run.post("emits", records=[{"a": 1}])
    run.post("emits", records=[{"b": 1}, {"b": 2}], table="t")
    run.post("finish")
    work()
    assert (run.get()["metrics"]["rows"], run.get()["metrics"]["t/rows"]) == (3, 2)
    snapshot = f"snapshots/{run.get()['snapshot']}/"
    assert api.get(snapshot).json()["state"] == "delivered", api.get(snapshot).json()["tests"]
    with zipfile.ZipFile(io.BytesIO(api.get(f"{snapshot}download/").getvalue())) as archive:
        assert archive.namelist() == ["fork 0.jsonl", "t fork 0.jsonl"]
    assert api.get(f"{snapshot}download/?format=xlsx").status_code == 200
    assert api.post(f"runs/{run.id}/entities/", {}).status_code < 300
    work()
    assert not api.get(f"runs/{run.id}/entities/").json().get("error")


def test_a_run_with_no_emits_has_no_records(live, work):
    run = live()
    run.post("finish")
    work()
    assert run.get()["metrics"]["rows"] == 0


def test_a_failure_names_its_fork_and_keeps_the_records(live, later, mailoutbox):
    run = live(forks=3)
    run.post("emits", records=[{"a": 1}])
    run.post("fail", fork=2, reason="retry limit")
    later(hours=1)
    assert run.get()["status"] == "FAILED"
    assert run.get()["findings"][0]["message"] == "Fork 2 reported a failure: retry limit"
    assert json.loads(run.files()["fork 0.jsonl"]) == {"a": 1}
    (alert,) = owners(mailoutbox)
    assert f"Run:     {run.id}\nFork:    2 (of 3 forks)" in alert.body
    refused(run.post("check"), 409)


def test_a_silent_fork_is_defunct_until_it_finishes_after_all(live, later, mailoutbox):
    run = live(forks=2)
    run.post("emits", records=[{"a": 1}], fork=1)
    later(minutes=20)
    assert run.post("heartbeat", fork=0).json()["status"] == "RUNNING"
    later(minutes=11)
    assert run.get()["status"] == "DEFUNCT"
    assert run.get()["first_finding"] == "Fork 1 sent no emit or heartbeat for 30 minutes"
    assert len(run.files()["fork 1.jsonl"].splitlines()) == 1
    run.post("emits", records=[{"a": 2}], fork=1)
    assert run.get()["status"] == "RUNNING"
    run.post("finish")
    later(seconds=1)
    assert (run.get()["status"], run.get()["rows"]) == ("OK", 2)
    defunct, recovered = owners(mailoutbox)
    assert "DEFUNCT" in defunct.subject
    assert "has recovered" in recovered.subject


def test_a_trial_that_dies_alerts_nobody(live, later, mailoutbox):
    run = live(mode="trial")
    later(hours=1)
    assert (run.get()["status"], mailoutbox) == ("DEFUNCT", [])


def test_repeated_failures_go_into_the_daily_email(live, later, mailoutbox):
    for _ in range(5):
        live().post("fail")
    later(days=1)
    assert len(owners(mailoutbox)) == 4
    assert "2 more alerts" in owners(mailoutbox)[-1].subject


def test_a_late_robot_alerts_once_and_recovers_once(api, upload, later, mailoutbox):
    api.patch("robots/shop/", {"expected_interval": 3600})
    upload()
    later(minutes=65)
    assert not mailoutbox
    later(minutes=15)
    later(hours=5)
    upload()
    upload()
    later(seconds=1)
    subjects = [message.subject for message in owners(mailoutbox)]
    assert subjects == ["[ScrapeQC] Shop is late", "[ScrapeQC] Shop has recovered"]


@pytest.mark.parametrize("kept", [0, 3])
def test_a_fork_that_emitted_far_too_little_is_named(live, trained_robot, later, mailoutbox, kept):
    run, records = live(forks=2), products()
    run.post("emits", records=records[: len(records) // 2])
    if kept:
        run.post("emits", records=records[-kept:], fork=1)
    run.post("finish")
    later(seconds=1)
    assert "fork 1 emitted " + ("only 3" if kept else "nothing") in run.get()["first_finding"]
    assert "Fork:    1 (of 2 forks)" in owners(mailoutbox)[0].body


def test_a_finding_names_the_only_fork_that_it_affects(live, trained_robot, later, mailoutbox):
    run, records = live(forks=2), products()
    half = len(records) // 2
    run.post("emits", records=records[:half])
    run.post("emits", records=[{**record, "price": None} for record in records[half:]], fork=1)
    run.post("finish")
    later(seconds=1)
    assert "fork 1" in run.get()["first_finding"]
    assert "Fork:    1 (of 2 forks)" in owners(mailoutbox)[0].body


def test_the_page_shows_each_forks_progress(live, client, members):
    run = live(forks=2)
    run.post("emits", records=[{}] * 1234, fork=1)
    client.force_login(members["viewer"].user)
    page = run.get()["url"]
    assert "1,234" in client.get(page).text
    poll = f"{page}?waiting=RUNNING&forks"
    assert "Fork 1" in client.get(poll, headers={"HX-Request": "true"}).text
    run.post("finish")
    assert client.get(poll, headers={"HX-Request": "true"}).headers["HX-Refresh"] == "true"


def test_emits_past_a_runs_size_limit_are_refused(live, settings):
    settings.SCRAPEQC_MAX_RUN_BYTES = 1000
    run, records = live(forks=2), [{"a": "x" * 600}]
    assert run.post("emits", "k", records=records).status_code == 201
    refused(run.post("emits", records=records, fork=1), 413)
    assert run.post("emits", "k", records=records).status_code == 201
