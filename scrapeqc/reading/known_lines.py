"""Checks whole blocks of JSON lines whose keys are all known, without making a dict of each."""

import re
from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from scrapeqc.reading.plain_lines import has_every_key
from scrapeqc.reading.structs import fits_struct, struct_of

_Scalar = str | int | float | bool | None
# A value of this type has no keys inside it.
_Flat = _Scalar | list[_Scalar] | msgspec.UnsetType
_NAN = re.compile(b"NaN")


class KnownLines:
    def __init__(self, keys: Iterable[str], nested: Collection[str]) -> None:
        """Only the `nested` keys may hold objects."""
        types = {key: Any if key in nested else _Flat for key in keys if fits_struct(key)}
        record = struct_of(types, msgspec.UNSET, forbid_other_keys=True)
        self._decode = msgspec.json.Decoder(record).decode_lines
        names = zip(types, record.__struct_fields__, strict=True)
        self._getters = {key: attrgetter(name) for key, name in names if key in nested}

    def read(self, block: bytes) -> tuple[int, dict[str, list[Any]]] | None:
        """The number of records and each nested key's values, if no line needs mending."""
        if not (count := _object_lines(block)):
            return None
        try:
            records = self._decode(_without_nan(block))
        except (ValueError, RecursionError):
            return None
        if len(records) != count or not has_every_key(records, block):
            return None
        return count, {key: list(map(get, records)) for key, get in self._getters.items()}


def _without_nan(block: bytes) -> bytes:
    """msgspec refuses the NaN that Python writes. An empty list is valid in just its places."""
    if not (places := [match.start() for match in _NAN.finditer(block)]):
        return block
    unescaped = block.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in block else block
    quotes = np.flatnonzero(np.frombuffer(unescaped, np.uint8) == ord('"'))
    outside_strings = np.compress(quotes.searchsorted(places) % 2 == 0, places)
    data = np.frombuffer(block, np.uint8).copy()
    data[np.add.outer(outside_strings, range(3))] = list(b"[] ")
    return data.tobytes()


def _object_lines(block: bytes) -> int:
    """0 unless each line stands between braces, and has no control character such as a tab.

    No valid value goes on past a line break between `}` and `{`.
    """
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data < ord(" "))
    is_plain = (
        block.startswith(b"{")
        and block.endswith(b"\n")
        and (data.take(ends) == ord("\n")).all()
        and (data.take(ends - 1) == ord("}")).all()
        and (data.take(ends[:-1] + 1) == ord("{")).all()
    )
    return len(ends) if is_plain else 0
