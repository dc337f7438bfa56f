"""Adds a member to a zip archive, deflating it on another thread while it is being made."""

import shutil
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_BYTES_AT_ONCE = 2**21


def add_member(archive: ZipFile, name: str, pieces: Iterable[bytes]) -> None:
    """`ZipFile.open` would have to know beforehand whether the member needs Zip64."""
    member = ZipInfo(name)
    member.compress_type, member.CRC = ZIP_DEFLATED, 0
    compressor = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
    with TemporaryFile() as deflated, ThreadPoolExecutor(1) as pool:

        def deflate(batch: bytes) -> None:
            member.file_size += len(batch)
            member.CRC = zlib.crc32(batch, member.CRC)
            deflated.write(compressor.compress(batch))

        last = pool.submit(deflate, b"")
        for batch in _batches(pieces):
            last.result()
            last = pool.submit(deflate, batch)
        last.result()
        deflated.write(compressor.flush())
        assert archive.fp
        member.compress_size, member.header_offset = deflated.tell(), archive.fp.tell()
        archive.fp.write(member.FileHeader())
        deflated.seek(0)
        shutil.copyfileobj(deflated, archive.fp)
        archive.filelist.append(member)
        archive.start_dir = archive.fp.tell()


def _batches(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= _BYTES_AT_ONCE:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)
