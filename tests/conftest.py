from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Role
from apps.robots.models import Robot
from apps.runs.models import Run
from tests.queued_tasks import run_queued_tasks
from tests.samples import PASSWORD, jsonl, products

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"live_server", "portal"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if DATABASE_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)


@pytest.fixture
def organization(db):
    cache.clear()  # login rate limits would otherwise carry over between tests
    return Organization.objects.create(slug="acme", name="Acme")


@pytest.fixture
def other_organization(db):
    return Organization.objects.create(slug="other", name="Other")


@pytest.fixture
def scoped(organization):
    """Lets a test query tenant rows. Tests of pages and REST should not use it: it would hide
    a view that forgets to enter the scope."""
    with scope(organization=organization):
        yield


@pytest.fixture
def make_member(db):
    def make(organization, role, email=None):
        user = User.objects.create_user(email or f"{role}@example.com", PASSWORD)
        return Member.objects.create(organization=organization, user=user, role=role)

    return make


@pytest.fixture
def members(organization, make_member):
    """{role: Member}, each with the login ROLE@example.com."""
    return {role: make_member(organization, role) for role in Role.values}


@pytest.fixture
def actors(members):
    return {role: Actor.for_member(member) for role, member in members.items()}


@pytest.fixture
def outsider(other_organization, make_member):
    """An admin of another organization."""
    return make_member(other_organization, "admin", "outsider@example.com")


@pytest.fixture
def staff(db):
    return User.objects.create_superuser("staff@example.com", PASSWORD)


@pytest.fixture
def robot(organization, members):
    """Owned by the developer, with the customer as its client."""
    with scope(organization=organization):
        owner = members["developer"]
        robot = Robot.objects.create(
            organization=organization, slug="shop", name="Shop", owner=owner, last_editor=owner
        )
        robot.clients.add(members["customer"])
    return robot


@pytest.fixture
def work(db):
    """Does what the workers would: runs queued tasks until none is left."""
    return run_queued_tasks


@pytest.fixture
def fresh():
    """Reads a row again, in or out of a scope."""

    def read_again(row):
        with scopes_disabled():
            return type(row).objects.get(pk=row.pk)

    return read_again


@pytest.fixture
def upload(robot, actors, work, fresh):
    """Uploads records (or `files`) as the developer, and returns the run once it is checked."""
    from apps.runs.services import upload_run

    def upload_and_check(records=None, *, files=None, wait=True, **options) -> Run:
        files = files or [jsonl(products() if records is None else records)]
        options = {"actor": actors["developer"], "robot": robot, **options}
        run = upload_run(files=files, **options)
        if wait:
            work()
        return fresh(run)

    return upload_and_check


@pytest.fixture
def history(upload):
    """Six good daily runs, oldest first."""
    now = timezone.now()
    return [
        upload(products(seed=days), mode="backfill", finished_at=now - timedelta(days=days))
        for days in range(6, 0, -1)
    ]


@pytest.fixture
def trained_robot(robot, history, actors, work, fresh):
    from apps.qc.services import request_training

    request_training(actor=actors["developer"], robot=robot)
    work()
    return fresh(robot)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Django empties SQLite with DELETE after a transactional test, which the audit trail refuses.

    So the trail is emptied first, with its trigger lifted for that moment.
    """
    try:
        return (yield)
    finally:
        marker = item.get_closest_marker("django_db")
        transactional = {"transactional_db", "live_server"} & set(item.fixturenames) or (
            marker and marker.kwargs.get("transaction")
        )
        if transactional and connection.vendor == "sqlite":
            with ThreadPoolExecutor(1) as thread:  # Playwright's event loop may own this one
                thread.submit(_empty_audit_trail).result()


def _empty_audit_trail():
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT sql FROM sqlite_master WHERE name = 'audit_no_delete'")
        (trigger,) = cursor.fetchone()
        cursor.execute("DROP TRIGGER audit_no_delete")
        cursor.execute("DELETE FROM accounts_auditentry")
        cursor.execute(trigger)
    connection.close()
