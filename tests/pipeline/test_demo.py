import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
import requests
from django.core.management import CommandError

from apps.accounts.models import User
from apps.approvals.models import State
from apps.pipeline.demo import faults, loading
from apps.pipeline.demo.cast import TENANTS
from apps.pipeline.demo.history import generate_runs
from tests.pipeline.portal_process import Portal, wait_for

SCRAPERS = [scraper for tenant in TENANTS for scraper in tenant.scrapers]


def statuses(portal):
    """{robot: its runs' statuses, newest first}"""
    query = """SELECT slug, status FROM runs_run JOIN robots_robot robot ON robot.id = robot_id
               ORDER BY finished_at DESC"""
    with closing(sqlite3.connect(portal.home / "scrapeqc.sqlite3")) as database:
        rows = database.execute(query).fetchall()
    return {slug: [status for robot, status in rows if robot == slug] for slug, _ in rows}


def snapshot_states(portal):
    with closing(sqlite3.connect(portal.home / "scrapeqc.sqlite3")) as database:
        rows = database.execute("SELECT state FROM approvals_snapshot ORDER BY id")
        return [state for (state,) in rows]


def expected_statuses(scraper):
    by_fault = {None: "OK", faults.blocked: "FAILED"}
    days = range(scraper.past_runs + scraper.new_runs)
    expected = [by_fault.get(scraper.faults.get(days_ago), "QC_FAIL") for days_ago in days]
    if scraper.overlooked:
        expected[scraper.new_runs :] = ["OK"] * scraper.past_runs
    if scraper.reaction == "accept":
        expected[0] = "OK"
    return expected


def page_after_login(portal, email, password):
    with requests.Session() as browser:
        url = f"{portal.url}/accounts/login/"
        browser.get(url, timeout=60)
        form = {"login": email, "password": password}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        return browser.post(url, form, timeout=60).text


@pytest.mark.slow
def test_the_demo_catches_exactly_its_broken_runs_and_can_be_started_again(tmp_path):
    expected = {scraper.slug: expected_statuses(scraper) for scraper in SCRAPERS}
    portal = Portal(tmp_path)
    with portal.running("demo"):
        assert statuses(portal) == expected
        states = snapshot_states(portal)
        assert set(states) == set(State.values)
        password = re.search(r"password (\S+)", portal.log.read_text())[1]
        wait_for(lambda: list(portal.home.glob("mail/*.eml")))

    with portal.running("demo"):
        assert statuses(portal) == expected
        assert snapshot_states(portal) == states
        assert password in portal.log.read_text()
        dashboard = page_after_login(portal, "customer@example.com", password)
    assert "Fuel prices" in dashboard
    assert "Job board" not in dashboard


def test_the_demo_stays_out_of_a_database_in_use(members):
    with pytest.raises(CommandError, match="holds other data"):
        loading.upload_histories()
    assert User.objects.count() == len(members)


def test_a_history_is_the_same_each_time():
    now = datetime(2027, 3, 1, tzinfo=UTC)
    assert list(generate_runs(SCRAPERS[2], now)) == list(generate_runs(SCRAPERS[2], now))
