"""Knows binary files by their first bytes, whatever their names."""

import re
from pathlib import PurePath

from scrapeqc.errors import InputError

SIGNATURE_BYTES = 512

_READ = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR[1E][\0-\x08\x15-\x1f]",
    "tar": rb".{257}ustar(\x0000|  \0)",
}
_PICKLE, _MARSHAL = "a Python pickle", "Python marshal data"
_REFUSED = {
    _PICKLE: rb"\x80[\x02-\x05]|\([dl]p\d+\n",
    _MARSHAL: rb"[\xfb{][\xda\xfa\xe1\xf5zZ][\0-\x1f]|[\xdb\[].\0\0\0[\xfb{]",
    "an old Excel workbook (.xls) or one with a password": rb"\xd0\xcf\x11\xe0",
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP",
    "an SQLite database": rb"SQLite format 3\0",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "an Arrow or Avro file": rb"ARROW1\0|Obj\x01",
    "a program": rb"\x7fELF|MZ\x90\0",
}
_REFUSED_SUFFIXES = {".pickle": _PICKLE, ".pkl": _PICKLE, ".marshal": _MARSHAL}
_KINDS = {kind: re.compile(start, re.DOTALL) for kind, start in (_READ | _REFUSED).items()}
# Text in UTF-16 is full of such bytes too, but starts with a mark or with ASCII.
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|\0{0,3}([\t-~]\0{1,3}){2}")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_TEXT_LINE = re.compile(rb"[^\0-\x08\x0e-\x1a]{1,64}\n[ -~]{4}|[ -~]+\r?\n")


def kind_of(name: str, start: bytes) -> str:
    """One of the kinds that are read, or `text`."""
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.match(start)), None)
    if kind in _READ:
        return kind
    kind = kind or _REFUSED_SUFFIXES.get(PurePath(name).suffix.lower())
    if not kind and _is_binary(start):
        kind = "a binary file"
    if kind:
        raise refusal(name, kind)
    return "text"


def refusal(name: str, kind: str) -> InputError:
    return InputError(
        f"{name} is {kind}, which is not read; save it as JSON Lines, JSON, CSV, Parquet or xlsx"
    )


def _is_binary(start: bytes) -> bool:
    if _WIDE_TEXT.match(start) or start.startswith((b'{"', b"[")):
        return False
    return len(_CONTROL.findall(start)) > 8 + len(start) // 32 and not _TEXT_LINE.match(start)
