import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
import requests

from apps.pipeline.serving import address
from apps.pipeline.serving.pulse import Pulse
from tests.mail_server import body, smtp_server
from tests.pipeline.portal_process import Portal, all_ended, wait_for

# The supervisor's six children, two web workers, and the clusters' 5, 5, 5, 4 and 4 processes.
PROCESSES = 31


def status(url, **options):
    return requests.get(url, timeout=60, **options).status_code


def started(portal):
    assert status(f"{portal.url}/healthz") == 200
    wait_for(lambda: len(portal.descendants()) >= PROCESSES)
    return portal.descendants()


def upload_unreadable_run(portal, key):
    api, headers = f"{portal.url}/api/v1", {"Authorization": f"Bearer {key}"}
    robot = {"slug": "shop", "name": "Shop"}
    requests.post(f"{api}/robots/", json=robot, headers=headers, timeout=60).raise_for_status()
    files = {"file": ("run.json", b"<html>Access denied</html>")}
    run = requests.post(f"{api}/robots/shop/runs/", files=files, headers=headers, timeout=60)
    return run.json()["id"]


@contextmanager
def holding_the_lock(portal):
    (path,) = portal.home.glob("*.sqlite3")
    with closing(sqlite3.connect(path, timeout=30)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.slow
def test_an_alert_arrives_though_the_web_server_and_a_cluster_die_and_a_cluster_wedges(tmp_path):
    with smtp_server() as mailbox:
        mailbox.refuse_data = ["451 try later, aws-secret"]
        mail_server = f"smtp://127.0.0.1:{mailbox.port}"
        portal = Portal(tmp_path, EMAIL_URL=mail_server, AWS_SECRET_ACCESS_KEY="aws-secret")
        printed = portal.manage("bootstrap", "--org=acme", "--email=admin@example.com").stdout
        with portal.running("serve"):
            started(portal)
            harmed = [portal.child(name) for name in ("config.wsgi", "quick", "scans")]
            before = [p for child in harmed for p in (child, *child.children(recursive=True))]
            portal.child("config.wsgi").kill()
            portal.child("quick").kill()
            (sentinel,) = portal.child("scans").children()
            # A process that froze with the lock would be replaced for that cause instead.
            with holding_the_lock(portal):
                for process in sentinel.children():
                    process.suspend()
                wait_for(lambda: {own.status() for own in sentinel.children()} == {"stopped"})
            wait_for(lambda: all_ended(before))

            key = printed.splitlines()[-1]
            run_id = upload_unreadable_run(portal, key)
            (message,) = wait_for(lambda: mailbox.messages)
            assert status(f"{portal.url}/api/v1/{key}/") == 404

    assert message["To"] == "admin@example.com"
    assert f"{portal.url}/o/acme/runs/{run_id}/" in body(message)
    assert "The scans cluster has done no work" in portal.log.read_text()
    # The web server logged the path with the key in it, and a worker the mail server's answer.
    assert "/api/v1/sqc_[hidden]/" in portal.log.read_text()
    assert "try later, [hidden]" in portal.log.read_text()


@pytest.mark.slow
def test_idle_clusters_are_replaced_when_sqlite_stays_locked(portal):
    with portal.running("serve"):
        started(portal)
        idle = portal.child("scans")
        with holding_the_lock(portal):
            wait_for(lambda: all_ended([idle]), seconds=150)
        wait_for(lambda: status(f"{portal.url}/readyz") == 200)
    assert "The scans cluster may be holding the database's lock" in portal.log.read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_every_process(portal, stop):
    with portal.running("serve"):
        processes = started(portal)
        assert portal.url.startswith("http://127.0.0.1:")
        assert status(f"{portal.url}/static/admin/css/base.css") == 200
        os.killpg(portal.process.pid, stop)  # a terminal signals the whole group
        assert portal.process.wait(30) == 0
    wait_for(lambda: all_ended(processes), seconds=5)
    assert "Traceback" not in portal.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child of its parent's end")
def test_nothing_outlives_a_supervisor_that_is_killed(portal):
    with portal.running("serve"):
        processes = started(portal)
        portal.process.kill()
        wait_for(lambda: all_ended(processes))


@pytest.mark.slow
def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = Portal(tmp_path).manage("serve", f"--port={port}")
    assert result.returncode == 1
    assert f"Port {port} is already in use" in result.stderr
    assert "Traceback" not in result.stderr


def test_listening_everywhere_answers_to_this_machines_names_and_links_to_localhost():
    with address.listen("0.0.0.0", 0) as listener:
        names = address.names_of(listener, "0.0.0.0")
        assert address.url_of(listener, "0.0.0.0").startswith("http://localhost:")
    assert {socket.gethostname(), "127.0.0.1"} <= set(names)
    assert "*" not in names


def test_a_long_task_keeps_the_pulse_beating_but_a_dead_workers_task_does_not(tmp_path):
    pulse = Pulse(tmp_path / "scans")
    assert not pulse.beats()
    pulse.task_began()
    assert [pulse.beats(), pulse.beats()] == [True, True]

    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        (pulse.folder / str(dead.pid)).touch()
    pulse.task_ended()
    pulse.beats()  # which notices that a task has ended
    assert not pulse.beats()
