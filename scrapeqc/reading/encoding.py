"""Text in other encodings, copied to UTF-8."""

import codecs
import shutil
from pathlib import Path

from scrapeqc.errors import InputError
from scrapeqc.reading.lines import HEAD_BYTES
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.report import Report

_NAMES = {"utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}
_NAMES |= {f"utf_{bits}_{order}": f"UTF-{bits}" for bits in (16, 32) for order in ("le", "be")}


def is_utf8(sample: bytes) -> bool:
    """A few torn characters are damage in a UTF-8 file, not a sign of another encoding."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    torn = text.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return 2 * torn <= beyond_ascii and sample.count(0) <= 1 + len(sample) // 8


def as_utf8(name: str, path: Path, scratch: Path, report: Report) -> Path:
    """The file itself, or a copy of it in UTF-8."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(HEAD_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or 0 in block), b"")
    if is_utf8(sample):
        return path
    import charset_normalizer

    match = charset_normalizer.from_bytes(sample, cp_isolation=list(_NAMES), threshold=1).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252")
    copy = scratch_file(scratch)
    with (
        path.open(encoding=match.encoding, newline="") as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        try:
            shutil.copyfileobj(source, target)
        except UnicodeError as error:
            raise InputError(f"{name} is not all {_NAMES[match.encoding]}: {error}") from error
    report.note(f"the text was read as {_NAMES[match.encoding]}")
    return copy
