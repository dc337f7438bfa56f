"""Finds the files of records in folders, archives and compressed files."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.signatures import SIGNATURE_BYTES, kind_of, refusal
from scrapeqc.reading.zip_sizes import check_sizes
from scrapeqc.wording import printable

_BLOCK = 2**20
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_CRAWLEE_METADATA = "__metadata__.json"
# What systems, people and Crawlee leave beside the data.
_NOT_RECORDS = re.compile(
    r"\.(?!\.?$).*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|_SUCCESS|(README|LICEN[CS]E)(\.txt)?"
    r"|.*\.(md|log)|__metadata__\.json|key_value_stores|request_queues",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class File:
    # For messages only. No name from an archive ever becomes a path.
    name: str
    path: Path
    kind: str
    size: int


class Unpacker:
    def __init__(self, scratch: Path, budget: limits.Budget) -> None:
        self._scratch = scratch
        self._budget = budget
        self._folders: set[Path] = set()
        self.skipped: list[str] = []

    def files(self, path: Path, name: str | None = None) -> Iterator[File]:
        name = printable(name or path.name or path.resolve().name, 500)
        if path.name == _CRAWLEE_METADATA:
            self.skipped.append(name)
        elif path.is_dir():
            yield from self._folder(name, path)
        else:
            if not path.is_file():
                path = self._from_pipe(name, path)
            self._budget.add_file(name, path.stat().st_size)
            yield from self._unpacked(name, path, 0)

    def _folder(self, name: str, folder: Path) -> Iterator[File]:
        if folder.resolve() in self._folders:
            self.skipped.append(name)
            return
        self._folders.add(folder.resolve())
        for path in sorted(folder.iterdir(), key=lambda path: _natural(path.name)):
            is_special = not path.is_file() and not path.is_dir() and path.exists()
            if is_special or _NOT_RECORDS.fullmatch(path.name):
                self.skipped.append(printable(f"{name}/{path.name}"))
            else:
                yield from self.files(path, f"{name}/{path.name}")

    def _from_pipe(self, name: str, pipe: Path) -> Path:
        """A pipe can be read only once."""
        with pipe.open("rb") as source:
            return self._copy(source, lambda size, _: self._budget.add_converted(name, size))

    def _unpacked(self, name: str, path: Path, depth: int) -> Iterator[File]:
        with path.open("rb") as file:
            kind = kind_of(name, file.read(SIGNATURE_BYTES))
        if kind in ("text", "parquet"):
            yield File(name, path, kind, path.stat().st_size)
            return
        if depth >= limits.ARCHIVE_NESTING:
            raise InputError(
                f"{name}: archives are nested deeper than the limit of {limits.ARCHIVE_NESTING}"
            )
        with _naming_the_cause(name, kind):
            if kind == "zip":
                members = self._zip(name, path)
            elif kind == "tar":
                members = self._tar(name, path)
            else:
                members = [(name, self._decompressed(name, path, kind))]
        if members is None:
            yield File(name, path, "xlsx", path.stat().st_size)
        for member, copy in sorted(members or [], key=lambda member: _natural(member[0])):
            yield from self._unpacked(member, copy, depth + 1)

    def _decompressed(self, name: str, path: Path, kind: str) -> Path:
        with path.open("rb") as packed, _DECOMPRESSORS[kind](packed) as source:

            def count(size: int, total: int) -> None:
                limits.check_ratio(name, packed.tell(), total)
                self._budget.add_unpacked(name, size)

            return self._copy(source, count)

    def _zip(self, name: str, path: Path) -> list[tuple[str, Path]] | None:
        """None for a workbook."""
        with zipfile.ZipFile(path) as archive:
            entries, names = archive.infolist(), set(archive.namelist())
            self._budget.add_members(name, len(entries))
            # No member is read past its declared size, so a bomb is known before any is unpacked.
            self._budget.add_unpacked(name, sum(entry.file_size for entry in entries))
            if any(entry.flag_bits & 1 for entry in entries):
                raise InputError(f"{name} is encrypted; pack it again without a password")
            is_workbook = "xl/workbook.xml" in names
            check_sizes(name, archive, read_whole=is_workbook)
            if is_workbook:
                return None
            if "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= names:
                raise refusal(name, "an office document other than xlsx")
            members = []
            for entry in entries:
                if not entry.is_dir() and (member := self._member(name, entry.filename)):
                    with archive.open(entry) as source:
                        members.append((member, self._copy(source)))
            return members

    def _tar(self, name: str, path: Path) -> list[tuple[str, Path]]:
        members = []
        with tarfile.open(path, "r:") as archive:
            for entry in archive:
                self._budget.add_members(name, 1)
                if not entry.isdir() and (member := self._member(name, entry.name)):
                    if not entry.isfile() or not (source := archive.extractfile(entry)):
                        raise InputError(f"{member} is a link or a device, not a file")
                    if entry.issparse():
                        self._budget.add_unpacked(name, entry.size)
                    members.append((member, self._copy(source)))
            # tarfile takes a header that is cut or corrupt for the end of the archive.
            with path.open("rb") as file:
                file.seek(archive.offset)
                if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    raise EOFError
        return members

    def _member(self, archive: str, inner: str) -> str | None:
        name = printable(f"{archive}/{inner}", 500)
        if any(map(_NOT_RECORDS.fullmatch, inner.split("/"))):
            self.skipped.append(name)
            return None
        return name

    def _copy(self, source: IO[bytes], count: Callable[[int, int], None] | None = None) -> Path:
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as target:
            while block := source.read(_BLOCK):
                if count:
                    count(len(block), target.tell() + len(block))
                target.write(block)
        return Path(target.name)


@contextmanager
def _naming_the_cause(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except EOFError as error:
        raise InputError(f"{name} is cut off: its {kind} data ends early") from error
    except (
        OSError,
        ValueError,
        NotImplementedError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        cause = printable(str(error))
        raise InputError(f"{name} is a cut-off or corrupt {kind} file: {cause}") from error


def _natural(name: str) -> str:
    """Puts page2 before page10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)
