"""The lines of a text file, none of them longer than a record may be."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from scrapeqc.reading import limits

HEAD_BYTES = 256 * 1024
HEAD_LINES = 10
# Small enough to stay in the processor's cache.
BLOCK_BYTES = 2**18
# What `open_text` makes of a byte that is not UTF-8.
TORN_CHARACTER = re.compile("[\udc80-\udcff]")

NumberedLine = tuple[int, str]


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def read_blocks(path: Path) -> Iterator[bytes]:
    """Each is of whole lines, unless its last is longer than a record may be."""
    rest = b""
    with path.open("rb") as file:
        while more := file.read(max(BLOCK_BYTES, len(rest))):
            data = rest + more
            # A \r at the very end may be half of a line break.
            end = 1 + max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1))
            if len(data) - end >= limits.RECORD_BYTES:
                end = len(data)
            if end:
                yield data[:end]
            rest = data[end:]
    if rest:
        yield rest


class Taken(NamedTuple):
    size: int = 0
    lines: int = 0


class LineReader:
    """Gives lines one by one with their numbers, and between any two offers them in bulk."""

    def __init__(self, name: str, path: Path) -> None:
        self._name = name
        self._blocks = read_blocks(path)
        self._held: deque[bytes] = deque()
        self._are_refused = False
        self._count = 0

    def __iter__(self) -> Iterator[NumberedLine]:
        while self.has_more():
            yield from self.rest_of_block()

    def has_more(self) -> bool:
        if not self._held:
            self._hold(next(self._blocks, b""), are_refused=False)
        return bool(self._held)

    def rest_of_block(self) -> Iterator[NumberedLine]:
        while self._held:
            self._count += 1
            if len(line := self._held.popleft()) >= limits.RECORD_BYTES:
                raise limits.record_too_large(f"{self._name}, line {self._count}")
            # Files that were joined keep their byte-order marks.
            yield self._count, line.decode(errors="surrogateescape").lstrip("\ufeff")

    def offer(self, take: Callable[[bytes, int], Taken]) -> None:
        """`take` gets blocks, each with its first line's number, until it leaves some of one."""
        while not (self._held and self._are_refused) and (
            block := b"".join(self._held) or next(self._blocks, b"")
        ):
            taken = take(block, self._count + 1) if len(block) < limits.RECORD_BYTES else Taken()
            self._count += taken.lines
            self._hold(block[taken.size :], are_refused=True)

    def _hold(self, block: bytes, are_refused: bool) -> None:
        self._held, self._are_refused = deque(block.splitlines(keepends=True)), are_refused


def read_lines(name: str, path: Path) -> Iterator[str]:
    return (line for _, line in LineReader(name, path))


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


def read_tail(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read()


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
