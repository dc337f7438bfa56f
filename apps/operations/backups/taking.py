"""Taking a backup while the portal runs.

A file is stored before its row commits, and never changes. So the database is copied first, and
then the files that the copy refers to.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from apps.operations.backups import databases
from apps.operations.backups.manifest import (
    DATABASE,
    FILES,
    MANIFEST,
    SECRET_KEY,
    VERSION,
    Manifest,
    fingerprint,
    hash_of,
)
from scrapeqc.disk import sync

THREADS = 8
MAX_ROUNDS = 10


class Taken(NamedTuple):
    manifest: Manifest
    flawed: list[str]  # stored files that the portal itself has lost, or holds damaged


def take_backup(folder: Path) -> Taken:
    migrations = _applied_migrations()
    if folder.exists() and any(folder.iterdir()):
        raise CommandError(f"{folder} is not empty. Give each backup a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    recorded, copied = _copy_database_and_files(folder)
    hashes = {f"{FILES}/{name}": sha256 for name, sha256 in copied.items()}
    hashes[DATABASE] = hash_of(folder / DATABASE)
    generated = settings.SCRAPEQC_HOME / SECRET_KEY
    if generated.exists() and generated.read_text().strip() == settings.SECRET_KEY:
        (folder / SECRET_KEY).write_text(settings.SECRET_KEY)
        hashes[SECRET_KEY] = hash_of(folder / SECRET_KEY)
    key = fingerprint(settings.SECRET_KEY)
    manifest = Manifest(VERSION, timezone.now(), connection.vendor, migrations, key, hashes)
    for path in folder.rglob("*"):
        sync(path)
    manifest.write(folder)
    sync(folder / MANIFEST)
    sync(folder)
    flawed = [n for n, sha in recorded.items() if n not in copied or sha not in ("", copied[n])]
    return Taken(manifest, sorted(flawed))


def _applied_migrations() -> list[tuple[str, str]]:
    executor = MigrationExecutor(connection)
    if not executor.loader.applied_migrations:
        raise CommandError("There is no portal here. Check SCRAPEQC_HOME and DATABASE_URL.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise CommandError("The database is of an older ScrapeQC. Back it up with that release.")
    return sorted(executor.loader.applied_migrations)


def _copy_database_and_files(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The SHA-256 of each file as the database records it, and as it was copied."""
    tried: dict[str, str | None] = {}
    for _ in range(MAX_ROUNDS):
        recorded = databases.dump(folder / DATABASE)
        new = list(recorded.keys() - tried.keys())
        with ThreadPoolExecutor(THREADS) as threads:
            hashes = list(threads.map(partial(_copy, folder / FILES), new))
        tried.update(zip(new, hashes, strict=True))
        # A missing file was probably deleted since the dump, and the next will not refer to it.
        if all(hashes):
            for name in tried.keys() - recorded.keys():
                (folder / FILES / name).unlink(missing_ok=True)
            return recorded, {name: sha256 for name in recorded if (sha256 := tried[name])}
    raise CommandError("Files kept being deleted during the backup. Try again when that is over.")


def _copy(files: Path, name: str) -> str | None:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return None
    (files / name).parent.mkdir(parents=True, exist_ok=True)
    with stored, (files / name).open("wb") as copy:
        copy.writelines(stored.chunks(2**20))
    return hash_of(files / name)
