"""Decodes ordinary JSON lines quickly, and sets apart those that need a careful reading."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from scrapeqc.reading.lines import NumberedLine

# Small enough for a stretch's records to stay in the processor's cache.
_STRETCH_CHARACTERS = 2**15
_COLON_ESCAPE = re.compile(rb"\\u003[aA]")

_decode = msgspec.json.Decoder(dict).decode
_encode = msgspec.json.Encoder().encode


class Stretch(NamedTuple):
    """Lines in a row, stripped."""

    first_line: int
    texts: list[str]
    # Only if each line is one object that needs no mending.
    records: list[dict[str, Any]] | None


def stretches(lines: Iterable[NumberedLine]) -> Iterator[Stretch]:
    texts: list[str] = []
    records: list[dict[str, Any]] = []
    first = size = 0
    for number, line in lines:
        record = _plain_record(text := line.strip())
        if record is not None:
            first = first if texts else number
            texts.append(text)
            records.append(record)
            size += len(text)
            if size < _STRETCH_CHARACTERS:
                continue
        if texts:
            yield _checked(first, texts, records)
        if record is None:
            yield Stretch(number, [text], None)
        texts, records, size = [], [], 0
    if texts:
        yield _checked(first, texts, records)


def _plain_record(text: str) -> dict[str, Any] | None:
    """msgspec refuses torn characters, half a surrogate pair, and control characters but tabs."""
    if "\t" in text:
        return None
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return None


def _checked(first: int, texts: list[str], records: list[dict[str, Any]]) -> Stretch:
    is_whole = has_every_key(records, "".join(texts).encode())
    return Stretch(first, texts, records if is_whole else None)


def has_every_key(records: list[Any], source: bytes) -> bool:
    """Of a key that is given twice only one is decoded, so a colon is lost on the way back."""
    escaped = b"\\" in source and len(_COLON_ESCAPE.findall(source))
    try:
        return _colons(_encode(records)) == _colons(source) + escaped
    except RecursionError:
        return False


def _colons(text: bytes) -> int:
    # Several times as fast as `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(":")))
