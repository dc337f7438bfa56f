"""A run's data as the engine takes it: the same for its profile, rules, samples and exports."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from apps.accounts.errors import WrongState
from apps.runs.models import Run, RunFile


class FileMissing(Exception):
    """The database names a file that the storage does not have."""


class FilesRemoved(WrongState):
    status_code = 410


@dataclass(frozen=True)
class RunSource:
    """It needs no database, so the engine's child process can use it."""

    files: list[RunFile]
    records_at: str | None

    def lay_out(self, scratch: Path) -> list[Path] | dict[str | None, list[Path]]:
        """Local paths, by table if the files name theirs. Several runs may share `scratch`."""
        tables: dict[str | None, list[Path]] = {}
        for file in self.files:
            tables.setdefault(file.table or None, []).append(_local_path(file, scratch))
        return tables[None] if list(tables) == [None] else tables


def source_of(run: Run) -> RunSource:
    """With `records_at` as it was when the run was checked, whatever the robot has now."""
    files = list(run.files.all())
    if not all(file.content for file in files):  # removed since the run was read
        run.refresh_from_db(fields=["files_removed_at"])
    require_files(run)
    return RunSource(files, run.records_at or None)


def require_files(run: Run) -> None:
    if run.files_removed_at:
        raise FilesRemoved(run.removal_notice)


def _local_path(file: RunFile, scratch: Path) -> Path:
    """It bears the uploaded name, which the engine quotes, and which two files may share."""
    path = Path(tempfile.mkdtemp(dir=scratch)) / file.name
    try:
        path.hardlink_to(file.content.path)
    except (NotImplementedError, OSError):  # the storage is remote, or on another disk
        try:
            stored = file.content.open("rb")
        except FileNotFoundError as error:
            raise FileMissing(file.content.name) from error
        with stored, path.open("wb") as local:
            shutil.copyfileobj(stored, local)
    return path
