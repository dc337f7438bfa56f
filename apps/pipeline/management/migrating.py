from django.core.management import call_command
from django.core.management.base import CommandError
from django.db import OperationalError, connection


def migrate_quietly() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"Cannot open the database: {error}") from error
    call_command("migrate", interactive=False, verbosity=0)
