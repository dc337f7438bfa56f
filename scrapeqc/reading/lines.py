"""The lines of a text file, none of them longer than a record may be."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from scrapeqc.reading import limits

HEAD_BYTES = 256 * 1024
HEAD_LINES = 10
# What `open_text` makes of a byte that is not UTF-8.
TORN_CHARACTER = re.compile("[\udc80-\udcff]")


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def read_lines(name: str, path: Path) -> Iterator[str]:
    with open_text(path) as file:
        lines = iter(partial(file.readline, limits.RECORD_BYTES), "")
        for number, line in enumerate(lines, 1):
            if len(line) * 4 >= limits.RECORD_BYTES and byte_size(line) >= limits.RECORD_BYTES:
                raise limits.record_too_large(f"{name}, line {number}")
            # Files that were joined keep their byte-order marks.
            yield line.removeprefix("\ufeff")


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def is_torn(text: str) -> bool:
    try:
        # Encoding is many times as fast as searching.
        text.encode()
    except UnicodeEncodeError:
        return TORN_CHARACTER.search(text) is not None
    return False


def fits_in_head(path: Path) -> bool:
    return path.stat().st_size <= HEAD_BYTES


def read_head(name: str, path: Path) -> tuple[list[str], bool]:
    """The first lines, and whether they are the whole file."""
    lines: list[str] = []
    size = 0
    for line in read_lines(name, path):
        if size > HEAD_BYTES and len(lines) >= HEAD_LINES:
            return lines, False
        lines.append(line)
        size += len(line)
    return lines, True
