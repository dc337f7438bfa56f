from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Error as SqliteError

from botocore.exceptions import BotoCoreError, ClientError
from django import db
from django.core.management.base import CommandError


@contextmanager
def explaining_failure(what: str) -> Iterator[None]:
    """A disk, database or bucket that fails gets one line, and no traceback."""
    try:
        yield
    except (OSError, db.Error, SqliteError, BotoCoreError, ClientError) as error:
        raise CommandError(f"{what} failed: {error}") from error
