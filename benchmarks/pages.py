"""How long each main page takes with 1,000 robots and 100,000 runs.

    python -m benchmarks.pages [--home FOLDER] [--repeats N] [--only WORD]

It uses SQLite in a temporary folder. `--home` keeps the data there for the next time.
"""

import argparse
import json
import os
import random
import statistics
import tempfile
import time
from datetime import timedelta
from typing import Any

ROBOTS, RUNS_EACH, ORGANIZATIONS = 1_000, 100, 5
MUST, GOAL = 200, 50
FIELDS, REAL_RUNS = 20, 7


def fill() -> None:
    """Most rows are copies, made in SQL, of what one robot's really checked runs left."""
    from django.db import connection, transaction
    from django.db.models import F
    from django.utils import timezone
    from django_scopes import scopes_disabled

    from apps.accounts.models import AuditEntry, Member, Organization, User
    from apps.approvals.models import Snapshot, State
    from apps.qc.models import Thresholds
    from apps.robots.models import Robot
    from apps.runs.models import Run, RunResult

    now, day = timezone.now(), timedelta(days=1)
    organizations = [
        Organization.objects.create(slug=f"org-{n}", name=f"Organization {n}")
        for n in range(ORGANIZATIONS)
    ]
    users = {
        "admin": User.objects.create_superuser("admin@example.com"),
        "customer": User.objects.create_user("customer@example.com"),
    }
    members = [
        Member.objects.create(organization=organization, user=user, role=role)
        for organization in organizations
        for role, user in users.items()
    ]
    real = check_real_runs(members[0])
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -500000")  # in KiB, so that the indexes stay in memory
    with scopes_disabled(), transaction.atomic():
        # Nine robots in ten belong to the first organization, so its own pages are tested too.
        owners = [
            members[0 if n % 10 else n // 10 % ORGANIZATIONS * len(users)]
            for n in range(ROBOTS - 1)
        ]
        Robot.objects.bulk_create(
            Robot(
                organization=owner.organization,
                owner=owner,
                slug=f"robot-{n}",
                name=f"Robot {n}",
                delivery=True,
                expected_interval=day if n % 13 else None,
                late_at=(now + day if n % 97 else now - day) if n % 13 else None,
            )
            for n, owner in enumerate(owners)
        )
        good, broken = real.runs.filter(checked=True).order_by("pk")
        robots = "(SELECT id, organization_id FROM robots_robot) r"
        its = {"robot_id": "r.id", "organization_id": "r.organization_id"}
        days = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(RUNS_EACH))
        aged = its | {"finished_at": "datetime(t.finished_at, -d.n || ' days', '-1 hour')"}
        lacking = f"(r.id != {real.pk} OR d.n >= {REAL_RUNS})"
        for run, which in ((good, "!="), (broken, "=")):
            where = f"{lacking} AND (r.id + d.n * 7) % 53 {which} 0"
            copy(Run, run.pk, f"{robots}, ({days}) d", where, aged)
        trained = Thresholds.objects.get()
        copy(Thresholds, trained.pk, robots, f"r.id != {real.pk} AND r.id % 17 != 0", its)

        of_run = {"run_id": "r.id", "organization_id": "r.organization_id"}
        copied = f"r.id > {broken.pk}"
        for run in (good, broken):
            same = f"{copied} AND r.robot_id = {real.pk} AND r.status = '{run.status}'"
            copy(RunResult, RunResult.objects.get(run=run).pk, "runs_run r", same, of_run)
        of_run |= {"robot_id": "r.robot_id", "finished_at": "r.finished_at"}
        for run in (good, broken):
            where = f"{copied} AND r.status = '{run.status}'"
            copy(Snapshot, run.snapshots.get().pk, "runs_run r", where, of_run)
        held = Snapshot.objects.filter(state=State.WITH_DEVELOPER)
        held.filter(finished_at__lt=now - 3 * day).update(state=State.REPLACED)
        held.filter(finished_at__lt=now - 2 * day).update(
            state=State.WITH_CUSTOMER, auto_deliver_at=F("finished_at") + 14 * day
        )
        entry = AuditEntry.objects.filter(target_type="run").latest("pk")
        about = {"target_id": "r.id", "organization_id": "r.organization_id"}
        copy(AuditEntry, entry.pk, "runs_run r", copied, about)
    connection.close()


def copy(model: Any, pk: int, source: str, where: str, changes: dict[str, str]) -> None:
    """Copy one row for each row of `source`, with some columns set to SQL expressions."""
    from django.db import connection

    table = model._meta.db_table
    columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{column}"' for column in columns)
    values = ", ".join(changes.get(column, f't."{column}"') for column in columns)
    rows = f"{table} t, {source} WHERE t.id = {pk} AND {where}"
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {rows}")


def check_real_runs(member: Any) -> Any:
    """A trained robot with rules, whose last two runs are a delivered one and a broken one."""
    from django.core.files.base import ContentFile
    from django.utils import timezone
    from django.utils.module_loading import import_string
    from django_q.models import OrmQ

    from apps.accounts.actors import Actor
    from apps.approvals.rules import set_rules
    from apps.qc.services import request_training
    from apps.robots.services import create_robot
    from apps.runs.services import upload_run

    actor, noise = Actor.for_member(member), random.Random(0)
    robot = create_robot(actor=actor, organization=member.organization, slug="shop", name="Shop")

    def upload(fields: int, **options: Any) -> None:
        records = (
            {"id": n} | {f"field_{f}": 50 + noise.randrange(50) for f in range(fields)}
            for n in range(500)
        )
        content = "\n".join(map(json.dumps, records)).encode()
        upload_run(actor=actor, robot=robot, files=[ContentFile(content, "run.jsonl")], **options)

    def work() -> None:
        while queued := OrmQ.objects.order_by("pk").first():
            task = queued.task
            queued.delete()
            function = task["func"]
            function = import_string(function) if isinstance(function, str) else function
            function(*task["args"], **task["kwargs"])

    for days in range(REAL_RUNS - 1, 1, -1):
        upload(FIELDS, mode="backfill", finished_at=timezone.now() - timedelta(days=days))
    request_training(actor=actor, robot=robot)
    work()
    set_rules(actor=actor, robot=robot, rules=[{"rule": "uniqueness", "field": "id"}])
    for fields in (FIELDS, FIELDS - 1):
        upload(fields)
        work()
    return robot


def pages() -> list[tuple[str, str]]:
    """Who opens which address."""
    from django.contrib import admin
    from django.urls import reverse
    from django_scopes import scopes_disabled

    from apps.approvals.models import Snapshot

    with scopes_disabled():
        snapshot = Snapshot.objects.filter(robot__slug="shop").latest("finished_at")
    robot = ("", "thresholds/", "rules/", "snapshots/", "edit/", "fields/")
    in_organization = [
        *("", "?show=unmonitored", "snapshots/", "deliveries/", "members/", "audit/"),
        *(f"robots/shop/{page}" for page in robot),
        *(f"runs/{snapshot.run_id}/{page}" for page in ("", "fields/", "records/", "compare/")),
        f"snapshots/{snapshot.pk}/",
    ]
    lists = [
        reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        for model in admin.site._registry
        if model.__module__.startswith("apps.")
    ]
    admins = ["/robots/", "/robots/?q=robot+7", "/waiting/", "/notifications/"]
    admins += [f"/o/org-0/{page}" for page in in_organization] + lists
    return [("customer", "/datasets/"), ("customer", "/o/org-0/datasets/")] + [
        ("admin", url) for url in admins
    ]


def measure(repeats: int, only: str) -> bool:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from apps.accounts.models import User

    clients = {role: Client(HTTP_HOST="127.0.0.1") for role in ("admin", "customer")}
    for role, client in clients.items():
        client.force_login(User.objects.get(email=f"{role}@example.com"))
    print(f"Medians of {repeats}. Must: under {MUST} ms. Goal: {GOAL} ms.")
    print(f"{'page':<44}{'ms':>6}{'CPU ms':>8}{'queries':>9}")
    met = True
    for role, url in pages():
        if only not in url:
            continue
        with CaptureQueriesContext(connection) as queries:
            status = clients[role].get(url).status_code
        count, wall, cpu = len(queries), [], []
        for _ in range(repeats):
            started, used = time.perf_counter(), time.process_time()
            clients[role].get(url)
            wall.append((time.perf_counter() - started) * 1000)
            cpu.append((time.process_time() - used) * 1000)
        took = statistics.median(wall)
        note = f"  status {status}" if status != 200 else "  too slow" if took >= MUST else ""
        met = met and not note
        print(f"{url:<44}{took:>6.0f}{statistics.median(cpu):>8.0f}{count:>9}{note}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.update(
            SCRAPEQC_HOME=options.home or temporary,
            DJANGO_SETTINGS_MODULE="config.settings",
            **dict.fromkeys(("DATABASE_URL", "EMAIL_URL", "EMAIL_PROVIDER"), ""),
        )
        import django

        django.setup()
        from apps.accounts.models import Organization
        from apps.pipeline.management.migrating import migrate_quietly

        migrate_quietly()
        if not Organization.objects.exists():
            started = time.perf_counter()
            fill()
            print(f"Filled in {time.perf_counter() - started:.0f} s.", flush=True)
        raise SystemExit(0 if measure(options.repeats, options.only) else 1)


if __name__ == "__main__":
    main()
