"""Meeting a full disk: knowing it by its errors, and leaving no half of a file on it."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_FULL = (errno.ENOSPC, errno.EDQUOT)
# DuckDB gives no errno. It stops spilling by itself when 90% of the free space is used.
_FULL_FOR_DUCKDB = (*map(os.strerror, _FULL), "max_temp_directory_size")


class _Named(OSError):
    """It already names the place that could not be written to."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and then each that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def is_disk_full(error: BaseException) -> bool:
    return any(map(_says_full, causes(error)))


def _says_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _FULL
    # Only these two, since other errors quote the data.
    about_room = type(error).__name__ in ("IOException", "OutOfMemoryException")
    return about_room and any(words in str(error) for words in _FULL_FOR_DUCKDB)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """If it fills up, that is an OSError which says so, and is never blamed on the data."""
    try:
        with tempfile.TemporaryDirectory(prefix="scrapeqc-") as folder:
            yield Path(folder)
    except Exception as error:
        if isinstance(error, _Named) or not is_disk_full(error):
            raise
        cause = "No space left for temporary files. Make room, or set TMPDIR to another disk"
        raise _Named(errno.ENOSPC, cause, tempfile.gettempdir()) from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives a path to write to. `target` stays as it was unless the whole of that is written."""
    if target.exists() and not target.is_file():  # such as /dev/stdout
        yield target
        return
    real = target.resolve()
    draft = real.with_name(f".scrapeqc-{secrets.token_hex(8)}")
    try:
        yield draft
        with suppress(FileNotFoundError):
            shutil.copymode(real, draft)
        sync(draft)
        draft.replace(real)
    except OSError as error:
        raise _Named(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def sync(path: Path) -> None:
    """Wait until the file, or the folder's list of names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
