"""Copying the database out and in with its own tools, which bring triggers and sequences along."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management.base import CommandError
from django.db import connection, models, transaction
from psycopg.conninfo import make_conninfo


def dump(target: Path) -> dict[str, str]:
    """Copy the database as of one moment, while others write to it.

    Gives the stored files that the copy refers to, each with its SHA-256 if that is recorded.
    """
    target.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(target)) as copy:
            connection.ensure_connection()
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")  # so that it is one file, even when read
            return dict(copy.execute(_files_query()))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("SELECT pg_export_snapshot()")
        (snapshot,) = cursor.fetchone()
        _run("pg_dump", "--format=custom", f"--snapshot={snapshot}", f"--file={target}")
        cursor.execute(_files_query())
        return dict(cursor.fetchall())


def load(source: Path) -> None:
    """Fill the empty database, wholly or not at all."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(f"{source.as_uri()}?immutable=1", uri=True)) as copy:
            connection.ensure_connection()
            copy.backup(connection.connection)
    else:
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(source))


def _files_query() -> str:
    quote, selects = connection.ops.quote_name, []
    for model in apps.get_models():
        fields = model._meta.local_fields
        sha256 = "sha256" if any(field.name == "sha256" for field in fields) else "''"
        table = quote(model._meta.db_table)
        for name in (quote(str(f.column)) for f in fields if isinstance(f, models.FileField)):
            selects.append(f"SELECT {name}, {sha256} FROM {table} WHERE {name} <> ''")
    return " UNION ALL ".join(selects)


def _run(program: str, *arguments: str) -> None:
    # The rest are Django's adapters, which mean nothing to libpq.
    given = {k: v for k, v in connection.get_connection_params().items() if type(v) in (str, int)}
    # In the environment, since anyone on the machine can read a program's arguments.
    password = {"PGPASSWORD": given.pop("password")} if "password" in given else {}
    command = [program, "--no-password", f"--dbname={make_conninfo(**given)}", *arguments]
    try:
        done = subprocess.run(command, env=os.environ | password, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise CommandError(f"{program} is not on PATH. Install PostgreSQL's client.") from error
    if done.returncode:
        raise CommandError(f"{program} failed: {done.stderr.strip()}")
