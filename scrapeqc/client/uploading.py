"""Sends a run's files as one request, streamed from disk."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
from tqdm import tqdm
from urllib3.fields import format_multipart_header_param

from scrapeqc.client.connection import Connection, PortalError
from scrapeqc.client.unsent import Manifest, Unsent
from scrapeqc.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Sequence[PathLike]
Files: TypeAlias = Paths | Mapping[str, Paths] | Mapping[str | None, Paths]

CHUNK_BYTES = 2**18
# The same request would be refused again, so a copy of it is of no use.
HOPELESS = (400, 404, 413)


def files_in(path: Path) -> list[Path]:
    """The path itself, or what a folder holds that is not hidden."""
    if not path.is_dir():
        return [path]
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    return [file for entry in entries for file in files_in(entry)]


def upload(
    connection: Connection,
    unsent_folder: Path,
    robot: str,
    source: Files,
    fields: dict[str, Any],
    progress: bool,
) -> int:
    found = list(_tables_and_files(source))
    if not found:
        raise InputError("there is no file to send")
    paths = [path for _, path in found]
    files = [(table, path.name, _sha256(path)) for table, path in found]
    # Named by what it holds, so that a second try at a kept run takes over the first one's key.
    written = [path.stat().st_mtime_ns for path in paths]
    identity = msgspec.json.encode([connection.fingerprint, robot, files, written, fields])
    manifest = Manifest(
        robot=robot,
        connection=connection.fingerprint,
        fields={"finished_at": datetime.now(UTC).isoformat()} | fields,
        files=files,
    )
    unsent = Unsent(unsent_folder / hashlib.sha256(identity).hexdigest()[:20], manifest)
    try:
        may_be_there = unsent.was_kept or "finished_at" in fields
        run = _send(connection, unsent.manifest, paths, progress, may_be_there)
    except PortalError as error:
        if error.status in HOPELESS and not unsent.was_kept:
            unsent.discard()
            raise
        _keep(unsent, paths)
        raise type(error)(f"{error}. {unsent.advice}", error.status) from error
    except KeyboardInterrupt:
        _keep(unsent, paths)
        raise
    finally:
        unsent.release()
    unsent.discard()
    return run


def send_kept_upload(connection: Connection, unsent: Unsent, progress: bool) -> int:
    return _send(connection, unsent.manifest, _copies(unsent), progress, may_be_there=True)


def _tables_and_files(source: Files) -> Iterator[tuple[str | None, Path]]:
    for table, paths in source.items() if isinstance(source, Mapping) else [(None, source)]:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            for file in files_in(Path(path)):
                yield table, file


def _sha256(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _copies(unsent: Unsent) -> list[Path]:
    return [unsent.folder / f"{n}-{name}" for n, (_, name, _) in enumerate(unsent.manifest.files)]


def _keep(unsent: Unsent, paths: list[Path]) -> None:
    """Copies, since the scraper's next run may write over its files."""
    if not unsent.was_kept:
        for path, copy in zip(paths, _copies(unsent), strict=True):
            shutil.copyfile(path, copy)
        unsent.save()


def _send(
    connection: Connection,
    manifest: Manifest,
    paths: list[Path],
    progress: bool,
    may_be_there: bool,
) -> int:
    # A server that refuses a long upload just hangs up, so learn of a bad key or slug first.
    connection.get(f"robots/{manifest.robot}/")
    if may_be_there and (run := _find_run(connection, manifest)):
        return run
    answer = connection.post(
        f"robots/{manifest.robot}/runs/",
        _Multipart(manifest, paths, progress),
        key=manifest.key,
        content_type=f"multipart/form-data; boundary={manifest.key}",
    )
    return int(answer["id"])


def _find_run(connection: Connection, manifest: Manifest) -> int | None:
    """The same files at the same time. Unlike an Idempotency-Key, this never expires."""
    finished_at = datetime.fromisoformat(manifest.fields["finished_at"])
    digests = sorted(digest for _, _, digest in manifest.files)
    path = f"robots/{manifest.robot}/runs/?mode={manifest.fields['mode']}&page_size=1000"
    for number in itertools.count(1):
        page = connection.get(f"{path}&page={number}")
        for run in page["results"]:
            if run["finished_at"] and datetime.fromisoformat(run["finished_at"]) == finished_at:
                files = connection.get(f"runs/{run['id']}/")["files"]
                if sorted(file["sha256"] for file in files) == digests:
                    return int(run["id"])
        if not page["next"]:
            break
    return None


class _Multipart:
    """A body whose length is known, and which starts afresh on each try."""

    def __init__(self, manifest: Manifest, paths: list[Path], progress: bool) -> None:
        self._boundary, self._progress = manifest.key, progress
        self._pieces: list[bytes | Path] = []
        for name, value in manifest.fields.items():
            text = value.encode() if isinstance(value, str) else msgspec.json.encode(value)
            self._add(text, name=name)
        for (table, name, _), path in zip(manifest.files, paths, strict=True):
            self._add(path, name=f"file.{table}" if table else "file", filename=name)
        self._pieces.append(f"--{self._boundary}--\r\n".encode())
        self._sizes = [len(p) if isinstance(p, bytes) else p.stat().st_size for p in self._pieces]

    def _add(self, content: bytes | Path, **names: str) -> None:
        named = "; ".join(format_multipart_header_param(*pair) for pair in names.items())
        head = f"--{self._boundary}\r\nContent-Disposition: form-data; {named}\r\n\r\n"
        self._pieces += [head.encode(), content, b"\r\n"]

    def __len__(self) -> int:
        return sum(self._sizes)

    def __iter__(self) -> Iterator[bytes]:
        hidden = None if self._progress else True  # None: shown on a terminal only
        with tqdm(total=len(self), unit="B", unit_scale=True, leave=False, disable=hidden) as bar:
            for piece, size in zip(self._pieces, self._sizes, strict=True):
                for chunk in [piece] if isinstance(piece, bytes) else _chunks(piece, size):
                    yield chunk
                    bar.update(len(chunk))


def _chunks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while (chunk := file.read(CHUNK_BYTES)) and file.tell() <= size:
            yield chunk
        if file.tell() != size:
            raise InputError(f"{path} changed while it was being sent")
