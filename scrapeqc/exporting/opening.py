"""Takes JSON objects apart into the values of a line, which stay as they were written."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import msgspec
from msgspec import Raw

from scrapeqc.reading.fields import KeyPath
from scrapeqc.reading.structs import fits_struct, struct_of

Values = Sequence[Raw | None]

# A struct looks through its keys for each that comes out of order.
_MOST_KEYS_IN_A_STRUCT = 200

_decode_objects = msgspec.json.Decoder(dict[str, Raw]).decode_lines


class Opener:
    """An object at a `spread` path has no value of its own, since the paths inside it hold it."""

    def __init__(self, paths: Sequence[KeyPath], spread: Collection[KeyPath]) -> None:
        self._paths, self._spread = paths, spread
        inner: dict[KeyPath, dict[KeyPath, None]] = defaultdict(dict, {(): {}})
        for path in paths:
            for end in range(len(path)):
                inner[path[:end]][path[: end + 1]] = None
        self._inner = {path: list(own) for path, own in inner.items()}
        self._splitters = {
            path: _splitter([str(inside[-1]) for inside in own]) for path, own in inner.items()
        }

    def lines(self, records: bytes) -> Iterable[Values]:
        """The values at the paths, for each record of some JSON Lines."""
        if len(self._inner) == 1:
            return self._splitters[()](records)
        columns: dict[KeyPath, Values] = {}
        self._add_columns((), records, columns)
        return zip(*(columns.get(path, ()) for path in self._paths), strict=True)

    def _add_columns(self, parent: KeyPath, objects: bytes, found: dict[KeyPath, Values]) -> None:
        columns = zip(*self._splitters[parent](objects), strict=True)
        for path, values in zip(self._inner[parent], columns, strict=False):
            if path in self._inner:
                texts = [b"" if value is None else bytes(value) for value in values]
                inside = [text if text[:1] == b"{" else b"{}" for text in texts]
                self._add_columns(path, b"\n".join(inside), found)
                if path in self._spread:
                    pairs = zip(values, texts, strict=True)
                    values = tuple(None if text[:1] == b"{" else value for value, text in pairs)
            found[path] = values


def _splitter(keys: list[str]) -> Callable[[bytes], Iterable[Values]]:
    if len(keys) > _MOST_KEYS_IN_A_STRUCT or not all(map(fits_struct, keys)):
        return lambda objects: (tuple(map(own.get, keys)) for own in _decode_objects(objects))
    decoder = msgspec.json.Decoder(struct_of(dict.fromkeys(keys, Raw)))
    return lambda objects: map(msgspec.structs.astuple, decoder.decode_lines(objects))
