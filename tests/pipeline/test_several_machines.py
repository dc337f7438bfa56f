"""Two web machines and two worker machines, which share only PostgreSQL and a bucket."""

import csv
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
import requests

from tests.mail_server import smtp_server
from tests.pipeline.portal_process import Portal, all_ended, wait_for
from tests.samples import PASSWORD, jsonl, products
from tests.services import needs_postgres, needs_seaweedfs, postgres, seaweedfs

pytestmark = [pytest.mark.slow, needs_postgres, needs_seaweedfs]

ADMIN = "admin@example.com"
ROLES = ("web", "web", "workers", "workers")


class Api:
    def __init__(self, machine, key):
        self.url, self.headers = f"{machine.url}/api/v1/", {"Authorization": f"Bearer {key}"}

    def call(self, method, path, headers=None, **options):
        headers = self.headers | (headers or {})
        answer = requests.request(method, self.url + path, headers=headers, timeout=120, **options)
        assert answer.ok, answer.text
        return answer

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None, **options):
        return self.call("POST", path, json=body, **options).json()

    def upload(self, records, **data):
        return self.post("robots/shop/runs/", files={"file": jsonl(records)}, data=data)["id"]

    def once(self, path, condition):
        return wait_for(lambda: condition(found := self.get(path).json()) and found, seconds=180)

    def status(self, run):
        return self.once(f"runs/{run}/", lambda run: run["status"] != "CHECKING")["status"]

    def delivery(self, run):
        snapshot = self.once(f"runs/{run}/", lambda run: run["snapshot"])["snapshot"]
        return f"snapshots/{snapshot}/download/"


def test_any_machine_carries_on_what_another_began(tmp_path):
    with ExitStack() as stack:
        database, storage = stack.enter_context(postgres()), stack.enter_context(seaweedfs())
        mailbox = stack.enter_context(smtp_server())
        env = database.env | storage.env
        env |= {"EMAIL_URL": f"smtp://127.0.0.1:{mailbox.port}", "WEB_CONCURRENCY": "1"}
        machines = start_together(stack, tmp_path, env)
        web, workers = machines[:2], machines[2:]
        made = web[0].manage(
            "bootstrap", "--org=acme", f"--email={ADMIN}", f"--password={PASSWORD}"
        )
        one, other = (Api(machine, made.stdout.split()[-1]) for machine in web)
        wedged = wedge(workers[0], "entities")

        train(one, other)
        deliver_an_upload(one, other)
        deliver_a_live_run(one, other)
        assert other.status(one.upload(products(without=["price"]))) == "QC_FAIL"
        share_logins(*web)

        wait_for(lambda: all_ended(wedged))
        workers[0].process.terminate()
        assert workers[0].process.wait(30) == 0
        assert other.status(one.upload(products(), mode="trial")) == "OK"
        with psycopg.connect(database.url, autocommit=True) as connection:
            unsent = "SELECT 1 FROM alerts_outboxemail WHERE sent_at IS NULL"
            wait_for(lambda: not connection.execute(unsent).fetchall())
        stored = storage.keys()

    subjects = [message["Subject"] for message in mailbox.messages]
    assert len([subject for subject in subjects if "QC_FAIL" in subject]) == 1, subjects
    assert len(subjects) == len(set(subjects))
    assert len(stored) == 13  # nine uploads, two forks, a zip and an export
    restarts = [machine.log.read_text().count("starting it again") for machine in machines]
    assert restarts == [0, 0, 1, 0]
    for machine in machines:
        assert "Traceback" not in machine.log.read_text()
        assert not [path for path in machine.home.rglob("*") if path.is_file()]


def start_together(stack, folder, env):
    """On an empty database, so that all of them want to migrate it."""

    def start(number, role):
        (folder / str(number)).mkdir()
        machine = Portal(folder / str(number), **env)
        return stack.enter_context(machine.running("serve", f"--only={role}"))

    with ThreadPoolExecutor(len(ROLES)) as pool:
        return list(pool.map(start, range(len(ROLES)), ROLES))


def wedge(machine, queue):
    """Its supervisor must notice, though the other machine's cluster serves the queue well."""
    cluster = wait_for(lambda: machine.child(queue))
    wait_for(lambda: len(cluster.children(recursive=True)) >= 4)
    processes = cluster.children(recursive=True)
    for process in processes:
        process.suspend()
    return processes


def train(one, other):
    one.post("robots/", {"slug": "shop", "delivery": True})
    runs = [
        (one, other)[day % 2].upload(
            products(seed=day), mode="backfill", finished_at=f"2026-03-0{day}"
        )
        for day in range(1, 7)
    ]
    assert {one.status(run) for run in runs} == {"OK"}
    other.post("robots/shop/train/")
    one.once("robots/shop/thresholds/", lambda thresholds: thresholds["metrics"])
    one.call("PUT", "robots/shop/rules/", json={"rules": [{"rule": "required", "field": "url"}]})


def deliver_an_upload(one, other):
    records = products(seed=7)
    run = one.upload(records)
    assert other.status(run) == "OK"
    download = other.delivery(run)
    original = other.get(download)
    assert original.content == jsonl(records).read()
    assert original.headers["Content-Length"] == str(len(original.content))
    export = other.get(f"{download}?format=csv").text
    assert [row["url"] for row in csv.DictReader(io.StringIO(export))] == [
        record["url"] for record in records
    ]
    assert one.get(f"{download}?format=csv").text == export


def deliver_a_live_run(one, other):
    records = products(seed=8)
    run = one.post("robots/shop/runs/", {"forks": 2})["id"]
    for first in range(0, len(records), 50):
        emit = {"fork": first // 100 % 2, "records": records[first : first + 50]}
        for api in (one, other) if first % 100 else (other, one):  # the second is a repeat
            api.post(f"runs/{run}/emits/", emit, headers={"Idempotency-Key": str(first)})
    one.post(f"runs/{run}/finish/", {"fork": 0})
    other.post(f"runs/{run}/finish/", {"fork": 1})
    assert one.status(run) == "OK"
    forks = zipfile.ZipFile(io.BytesIO(other.get(one.delivery(run)).content))
    assert sum(forks.read(name).count(b"\n") for name in forks.namelist()) == len(records)


def share_logins(one, other):
    def log_in(browser, machine, password):
        url = f"{machine.url}/accounts/login/"
        token = browser.get(url).cookies["csrftoken"]
        return browser.post(
            url, {"login": ADMIN, "password": password, "csrfmiddlewaretoken": token}
        )

    with requests.Session() as browser:
        log_in(browser, one, PASSWORD)
        assert browser.get(f"{other.url}/o/acme/", allow_redirects=False).status_code == 200
    with requests.Session() as browser:
        for machine in (one, other, one, other, one):
            log_in(browser, machine, "wrong")
        assert "Too many failed login attempts" in log_in(browser, other, PASSWORD).text
