"""A run on its way to the portal: a folder that stays until the portal has all of it."""

import os
import shutil
import threading
import uuid
from pathlib import Path
from typing import Any, Literal

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from scrapeqc.client.connection import PortalError
from scrapeqc.errors import InputError
from scrapeqc.stored import Stored

MANIFEST = "run.json"


class Manifest(Stored, kw_only=True):
    # It stands for the whole folder, the files of emits included.
    version: Literal[1] = 1
    robot: str
    # Which portal and API key it was meant for: another organization may use the same slug.
    connection: str
    fields: dict[str, Any]
    key: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    # An upload's files: each one's table, name and SHA-256. A live run has none.
    files: list[tuple[str | None, str, str]] = []
    run: int | None = None
    fork: int | None = None
    ending: tuple[str, dict[str, Any]] | None = None


def default_folder() -> Path:
    named = os.environ.get("SCRAPEQC_UNSENT")
    return Path(named) if named else platformdirs.user_state_path("scrapeqc") / "unsent"


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.from_json((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise PortalError(f"{folder} holds no unsent run ({error})") from error
    except InputError as error:
        raise PortalError(f"{folder / MANIFEST} is {error}") from error


class InUse(PortalError):
    """Another process is still writing or sending this run."""


class Unsent:
    """Holds the folder's lock until it is released, or the process dies."""

    def __init__(self, folder: Path, fresh: Manifest | None = None) -> None:
        self.folder = folder
        self._saving = threading.Lock()
        if fresh:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = FileLock(folder / "lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InUse(f"another process is sending {folder}") from None
        self.was_kept = (folder / MANIFEST).exists()
        self.manifest = fresh if fresh and not self.was_kept else read_manifest(folder)

    @property
    def advice(self) -> str:
        return f"The run is kept in {self.folder}. To send it: scrapeqc resend"

    def save(self) -> None:
        draft = self.folder / "draft"
        with self._saving:
            draft.write_bytes(self.manifest.to_json())
            draft.replace(self.folder / MANIFEST)

    def release(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        (self.folder / MANIFEST).unlink(missing_ok=True)
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
