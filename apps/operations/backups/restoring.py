"""Restoring a backup into an empty portal. The database comes last, as it makes the portal real."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.operations.backups import databases
from apps.operations.backups.manifest import (
    DATABASE,
    FILES,
    SECRET_KEY,
    Manifest,
    fingerprint,
    verified_manifest,
)
from apps.operations.backups.taking import THREADS


def restore_backup(folder: Path) -> Manifest:
    _refuse_unless_empty()
    manifest = verified_manifest(folder)
    _refuse_unless_compatible(manifest)
    names = manifest.stored_names()
    try:
        with ThreadPoolExecutor(THREADS) as threads:
            list(threads.map(partial(_store, folder / FILES), names))
        databases.load(folder / DATABASE)
    except BaseException:
        for name in names:  # so that the target is empty for another try
            default_storage.delete(name)
        raise
    if SECRET_KEY in manifest.sha256 and not os.environ.get("SCRAPEQC_SECRET_KEY"):
        # Over the one that was generated when this command started.
        (settings.SCRAPEQC_HOME / SECRET_KEY).write_bytes((folder / SECRET_KEY).read_bytes())
        settings.SECRET_KEY = (folder / SECRET_KEY).read_text()
    return manifest


def has_the_same_key(manifest: Manifest) -> bool:
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return manifest.key_fingerprint in map(fingerprint, keys)


def _refuse_unless_empty() -> None:
    if connection.introspection.table_names():
        raise CommandError(
            "The database is not empty. Restore into a new SCRAPEQC_HOME or a new PostgreSQL"
            " database, before `serve` or `bootstrap` has run there."
        )
    if _holds_files(""):
        raise CommandError("The storage is not empty. Restore into a new folder, bucket or prefix.")


def _holds_files(path: str) -> bool:
    try:
        folders, files = default_storage.listdir(path)
    except FileNotFoundError:
        return False
    return bool(files) or any(_holds_files(f"{path}{folder}/") for folder in folders)


def _refuse_unless_compatible(manifest: Manifest) -> None:
    if manifest.database != connection.vendor:
        raise CommandError(
            f"The backup is of a {manifest.database} database, and this one is"
            f" {connection.vendor}. Check DATABASE_URL."
        )
    if set(manifest.migrations) - MigrationLoader(None).disk_migrations.keys():
        raise CommandError("The backup was made by a newer ScrapeQC. Upgrade this one.")


def _store(files: Path, name: str) -> None:
    with (files / name).open("rb") as file:
        if default_storage.save(name, File(file)) != name:
            raise CommandError(f"Something else is writing to the storage: {name} is taken.")
