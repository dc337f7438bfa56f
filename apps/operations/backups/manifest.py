"""What a backup holds. The manifest is written last, so a backup that has one is whole."""

import hashlib
from datetime import datetime
from pathlib import Path, PurePosixPath

import msgspec
from django.core.management.base import CommandError
from django.utils.crypto import salted_hmac

VERSION = 1
MANIFEST, DATABASE, SECRET_KEY, FILES = "manifest.json", "database", "secret_key", "files"


class Manifest(msgspec.Struct):
    version: int
    taken_at: datetime
    database: str  # Django's name for its kind
    migrations: list[tuple[str, str]]
    key_fingerprint: str
    sha256: dict[str, str]  # by path in the folder

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(self)))

    def stored_names(self) -> list[str]:
        prefix = f"{FILES}/"
        return [path.removeprefix(prefix) for path in self.sha256 if path.startswith(prefix)]


class _Versioned(msgspec.Struct):
    version: int


def verified_manifest(folder: Path) -> Manifest:
    """The folder's manifest, once every file has been found to match it."""
    manifest = _read(folder)
    for name, expected in manifest.sha256.items():
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise CommandError(f"The backup is damaged: {name} lies outside it.")
        if not (folder / name).is_file():
            raise CommandError(f"The backup is damaged: {name} is missing.")
        if hash_of(folder / name) != expected:
            raise CommandError(f"The backup is damaged: {name} does not match its SHA-256.")
    return manifest


def _read(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise CommandError(f"{folder} is not a finished backup: it has no {MANIFEST}.")
    text = (folder / MANIFEST).read_bytes()
    try:
        if msgspec.json.decode(text, type=_Versioned).version > VERSION:
            raise CommandError("The backup was made by a newer ScrapeQC. Upgrade this one.")
        return msgspec.json.decode(text, type=Manifest)
    except msgspec.DecodeError as error:
        raise CommandError(f"The backup is damaged: {MANIFEST}: {error}") from error


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(secret_key: str) -> str:
    return salted_hmac("backup", "", secret_key, algorithm="sha256").hexdigest()[:16]
