"""Many texts in one buffer, without the 60 bytes that Python adds to each."""

from array import array
from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np


class PackedTexts(Sequence[str]):
    def __init__(self) -> None:
        self._data = bytearray()
        self._bounds = array("q", [0])

    def extend(self, texts: Iterable[str]) -> None:
        encoded = list(map(str.encode, texts))
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        self._bounds.frombytes((len(self._data) + sizes.cumsum()).tobytes())
        self._data += b"".join(encoded)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, at: int) -> str: ...

    @overload
    def __getitem__(self, at: slice) -> list[str]: ...

    def __getitem__(self, at: int | slice) -> str | list[str]:
        data = self._data
        if isinstance(at, slice):
            bounds = np.frombuffer(self._bounds, np.int64)
            spans = zip(bounds[:-1][at].tolist(), bounds[1:][at].tolist(), strict=True)
            return [data[start:end].decode() for start, end in spans]
        if at < 0:
            at = range(len(self))[at]
        return data[self._bounds[at] : self._bounds[at + 1]].decode()

    def positions(self, texts: Iterable[str]) -> list[int]:
        """Of every text that is one of these, in order."""
        bounds, data = np.frombuffer(self._bounds, np.int64), np.frombuffer(self._data, np.uint8)
        sizes, found = np.diff(bounds), set[int]()
        for text in (text.encode(errors="surrogatepass") for text in texts):
            alike = np.flatnonzero(sizes == len(text))
            for place, byte in enumerate(text):
                alike = alike[data[bounds[alike] + place] == byte]
            found.update(alike.tolist())
        return sorted(found)
