from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.core.management import call_command
from django.core.management.base import CommandError
from django.db import OperationalError, connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

ADVISORY_LOCK = int.from_bytes(b"scrapeqc")


def migrate_quietly() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"Cannot open the database: {error}") from error
    with _one_at_a_time():
        _refuse_newer_database()
        call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Several `serve`s may start together. Either lock ends with a process that is killed."""
    if connection.vendor == "sqlite":
        with FileLock(f"{connection.settings_dict['NAME']}.migrating"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def _refuse_newer_database() -> None:
    """A database's version is its migrations, and Django itself passes over unknown ones."""
    own = {app.label for app in apps.get_app_configs() if app.name.startswith("apps.")}
    loader = MigrationLoader(connection)
    unknown = loader.applied_migrations.keys() - loader.disk_migrations.keys()
    if newer := sorted(f"{app}.{name}" for app, name in unknown if app in own):
        raise CommandError(
            f"The database is from a newer release of ScrapeQC: it has the migration {newer[0]}. "
            "Upgrade ScrapeQC, or restore a backup from before the upgrade."
        )
