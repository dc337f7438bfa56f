"""Decodes ordinary JSON lines quickly, and sets apart those that need a careful reading."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

# Small enough for a stretch's records to stay in the processor's cache.
_STRETCH_CHARACTERS = 2**15
_COLON_ESCAPE = re.compile(r"\\u003[aA]")

_decode = msgspec.json.Decoder(dict).decode
_encode = msgspec.json.Encoder().encode


class Stretch(NamedTuple):
    """Lines in a row, stripped."""

    first_line: int
    texts: list[str]
    # Only if each line is one object that needs no mending.
    records: list[dict[str, Any]] | None


def stretches(lines: Iterable[str]) -> Iterator[Stretch]:
    texts: list[str] = []
    records: list[dict[str, Any]] = []
    first, size = 1, 0
    for number, text in enumerate(map(str.strip, lines), 1):
        record = _plain_record(text)
        if record is not None:
            texts.append(text)
            records.append(record)
            size += len(text)
            if size < _STRETCH_CHARACTERS:
                continue
        if texts:
            yield _checked(first, texts, records)
        if record is None:
            yield Stretch(number, [text], None)
        first, texts, records, size = number + 1, [], [], 0
    if texts:
        yield _checked(first, texts, records)


def _plain_record(text: str) -> dict[str, Any] | None:
    """msgspec refuses torn characters, half a surrogate pair, and control characters but tabs."""
    if "\t" in text or ("\\" in text and _COLON_ESCAPE.search(text)):
        return None
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return None


def _checked(first: int, texts: list[str], records: list[dict[str, Any]]) -> Stretch:
    """Of a key that is given twice only one is decoded, so a colon is lost on the way back."""
    try:
        is_whole = _colons(_encode(records)) == _colons("".join(texts).encode())
    except RecursionError:
        is_whole = False
    return Stretch(first, texts, records if is_whole else None)


def _colons(text: bytes) -> int:
    # Several times as fast as `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(":")))
