"""Text in other encodings, copied to UTF-8."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scrapeqc.errors import InputError
from scrapeqc.reading.lines import HEAD_BYTES
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.report import Report
from scrapeqc.wording import printable

_WIDE = {f"utf_{n}{order}": f"UTF-{n}" for n in (16, 32) for order in ("", "_le", "_be")}
_NAMES = {"cp1252": "Windows-1252", **_WIDE}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_START_BYTES = 1024

# A character that cannot be decoded stays torn in the copy, so that its record counts as damaged.
codecs.register_error("scrapeqc.torn", lambda error: ("\udcff", error.end))


def is_utf8(head: bytes) -> bool:
    return head.startswith(codecs.BOM_UTF8) or (not _is_wide(head) and _is_mostly_utf8([head]))


def as_utf8(name: str, path: Path, scratch: Path, report: Report) -> Path:
    """The file itself, or a copy of it in UTF-8."""
    encoding = _encoding_of(name, path)
    if encoding is None:
        return path
    copy = scratch_file(scratch)
    with (
        path.open(encoding=encoding, errors="scrapeqc.torn", newline="") as source,
        copy.open("w", encoding="utf-8-sig", errors="surrogateescape", newline="") as target,
    ):
        shutil.copyfileobj(source, target)
    report.note(f"the text was read as {_NAMES[encoding]}")
    return copy


def _encoding_of(name: str, path: Path) -> str | None:
    """None for UTF-8."""
    not_text = InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252")
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
        if start.startswith(codecs.BOM_UTF8):
            return None
        if _is_wide(start):
            if encoding := _wide_encoding(start):
                return encoding
            raise not_text
        file.seek(0)
        if _is_mostly_utf8(iter(lambda: file.read(HEAD_BYTES), b"")):
            return None
    if len(_CONTROL.findall(start)) > 1 + len(start) // 50:
        raise not_text
    return "cp1252"


def _is_wide(head: bytes) -> bool:
    """Wide text has NULs between its letters. The run of them that a crash leaves is damage."""
    start = head[:_START_BYTES]
    between_letters = len(re.findall(rb"[^\0]\0", start))
    has_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return has_mark or between_letters > 1 + len(start) // 8


def _wide_encoding(start: bytes) -> str | None:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf_32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    import charset_normalizer

    whole_units = start[: len(start) // 4 * 4]
    match = charset_normalizer.from_bytes(whole_units, cp_isolation=list(_WIDE), threshold=1).best()
    return match.encoding if match else None


def _is_mostly_utf8(blocks: Iterable[bytes]) -> bool:
    """A few torn characters are damage in a UTF-8 file, not a sign of another encoding."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    torn = beyond_ascii = 0
    for block in blocks:
        text = decoder.decode(block)
        if not text.isascii():
            if "\ufffd" in text:
                torn += text.count("\ufffd") - block.count("\ufffd".encode())
            beyond_ascii += len(text) - int(np.count_nonzero(np.frombuffer(block, np.int8) >= 0))
    return 2 * torn <= beyond_ascii


def read_small_text(path: Path, most_bytes: int) -> str:
    """The whole of a file that a person typed, such as rules or a list of inputs."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path.name} is larger than the limit of {most_bytes >> 20} MiB")
        with tempfile.TemporaryDirectory(prefix="scrapeqc-") as scratch:
            copy = as_utf8(path.name, path, Path(scratch), Report())
            return copy.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {printable(str(path))}: {error.strerror}") from error
