"""Holds zip members to their declared sizes, which zipfile checks only after it has unpacked."""

import bz2
import copy
import lzma
import zipfile
from collections.abc import Iterator

from scrapeqc.errors import InputError

_BLOCK = 2**20
_LZMA_MEMORY = 512 * 2**20


def check_sizes(name: str, archive: zipfile.ZipFile, *, read_whole: bool) -> None:
    """Deflate is bounded when it is read in blocks, but not when a member is `read_whole`."""
    for entry in archive.infolist():
        if entry.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            blocks = _decompressed(archive, entry)
        elif read_whole:
            blocks = _past_the_end(archive, entry)
        else:
            continue
        size = 0
        for block in blocks:
            size += len(block)
            if size > entry.file_size:
                raise InputError(f"{name} is corrupt: a member is larger than its declared size")


def _past_the_end(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    longer = copy.copy(entry)
    longer.file_size += 2 * _BLOCK
    with archive.open(longer) as source:
        while block := source.read(_BLOCK):
            yield block


def _decompressed(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    raw = copy.copy(entry)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, entry.compress_size
    del raw.CRC
    decompressor: bz2.BZ2Decompressor | lzma.LZMADecompressor = bz2.BZ2Decompressor()
    with archive.open(raw) as source:
        if entry.compress_type == zipfile.ZIP_LZMA:
            # Zip's header is a version, a length and the properties; .lzma's ends in a size.
            decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, _LZMA_MEMORY)
            decompressor.decompress(source.read(9)[4:] + b"\xff" * 8)
        while not decompressor.eof:
            packed = source.read(_BLOCK) if decompressor.needs_input else b""
            if decompressor.needs_input and not packed:
                return
            yield decompressor.decompress(packed, _BLOCK)
