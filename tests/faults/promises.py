"""What must hold once the faults are over. Each function yields the ways in which it does not."""

import json
import re
from collections import Counter, defaultdict

import requests

from tests.mail_server import body

QUEUES = (
    "runs_run", "qc_training", "approvals_evidence", "alerts_outboxemail", "alerts_webhookmessage"
)  # fmt: skip


def backlog(deployment):
    counts = {
        table: deployment.rows(f"SELECT count(*) FROM {table} WHERE due_at IS NOT NULL")[0][0]
        for table in QUEUES
    }
    return {table: count for table, count in counts.items() if count}


def end_the_day(deployment):
    """An alert that repeats a cause waits for the daily email, which this makes due."""
    with deployment.sql() as connection:
        connection.execute("UPDATE alerts_alert SET due_at = created_at WHERE due_at IS NOT NULL")


def held_alerts(deployment):
    return deployment.rows("SELECT count(*) FROM alerts_alert WHERE due_at IS NOT NULL")[0][0]


def _audited(deployment, *actions):
    query = "SELECT action, target_id FROM accounts_auditentry"
    return Counter(target for action, target in deployment.rows(query) if action in actions)


def _posted(deployment, prefix, subject):
    """The ids of the webhook messages about each run or snapshot. A repeat keeps its id."""
    ids = defaultdict(set)
    for headers, content in deployment.endpoint.requests:
        if content and (event := json.loads(content))["type"].startswith(prefix):
            ids[event["data"][subject]].add(headers["webhook-id"])
    return ids


def one_right_verdict_each(deployment, arrivals):
    query = "SELECT id, status, first_finding, rows FROM runs_run WHERE mode = 'normal'"
    runs = {run: rest for run, *rest in deployment.rows(query)}
    verdicts = _audited(deployment, "run.checked", "run.failed", "run.defunct")
    posted = _posted(deployment, "run.", "run")
    for arrival in arrivals:
        status, finding, rows = runs.pop(arrival.run, ("lost", "", None))
        if status != arrival.status or (arrival.kind == "unreadable" and "run.json" not in finding):
            yield f"{arrival} is {status}: {finding}"
        elif arrival.kind != "unreadable" and rows != len(arrival.records):
            yield f"{arrival} has {rows} records, not {len(arrival.records)}"
        if (told := (verdicts[arrival.run], len(posted[arrival.run]))) != (1, 1):
            yield f"{arrival} has {told[0]} verdicts in the audit trail and {told[1]} by webhook"
    for run in runs:
        yield f"Run {run} was never acknowledged, so a repeated call made it twice"


def one_delivery_each(deployment, arrivals):
    snapshots = defaultdict(list)
    for snapshot, run, state in deployment.rows("SELECT id, run_id, state FROM approvals_snapshot"):
        if state == "delivered":
            snapshots[run].append(snapshot)
    audited = _audited(deployment, "snapshot.pass")
    posted = _posted(deployment, "snapshot.delivered", "snapshot")
    mailed = defaultdict(set)
    for message in deployment.mail.messages:
        if found := re.search(r"snapshot (\d+) was delivered", message["Subject"]):
            mailed[int(found[1])].add(message["Message-ID"])
    for arrival in arrivals:
        if len(snapshots[arrival.run]) != (arrival.status == "OK"):
            yield f"{arrival} has {len(snapshots[arrival.run])} deliveries"
        for snapshot in snapshots[arrival.run]:
            told = (audited[snapshot], len(posted[snapshot]), len(mailed[snapshot]))
            if told != (1, 1, 1):
                yield f"The delivery of {arrival} was audited, posted and mailed {told} times"
            if _download(deployment, snapshot) != arrival.records:
                yield f"The delivery of {arrival} does not hold the records that were sent"


def _download(deployment, snapshot):
    url = f"{deployment.machines[-1].url}/api/v1/snapshots/{snapshot}/download/"
    answer = requests.get(url, headers={"Authorization": f"Bearer {deployment.key}"}, timeout=120)
    return answer.ok and [json.loads(line) for line in answer.content.splitlines()]


def no_alert_lost(deployment, arrivals):
    messages = deployment.mail.messages
    alerts = [m for m in messages if re.search(r"(QC_FAIL|FAILED):|more alert", m["Subject"])]
    named = {int(run) for alert in alerts for run in re.findall(r"/runs/(\d+)/", body(alert))}
    for arrival in arrivals:
        if arrival.status != "OK" and arrival.run not in named:
            yield f"No alert about {arrival} reached the mail server"
    received = {int(re.search(r"\.(\d+)@", message["Message-ID"])[1]) for message in messages}
    for email, subject in deployment.rows("SELECT id, subject FROM alerts_outboxemail"):
        if email not in received:
            yield f"This email never reached the mail server: {subject}"


def no_fault_of_its_own(deployment, arrivals):
    """A repeat hides these from the other checks."""
    signs = ("deadlock detected", "Internal Server Error")
    for machine in deployment.machines:
        log = machine.log.read_text()
        yield from (f"{machine.log} says: {sign}" for sign in signs if sign in log)


PROMISES = (one_right_verdict_each, one_delivery_each, no_alert_lost, no_fault_of_its_own)
