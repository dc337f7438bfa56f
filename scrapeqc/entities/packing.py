"""Many texts in one buffer, without the 60 bytes that Python adds to each."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, starmap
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
        data, bounds = self._data, self._bounds
        if isinstance(at, slice):
            return [data[bounds[i] : bounds[i + 1]].decode() for i in range(len(self))[at]]
        at = range(len(self))[at]
        return data[bounds[at] : bounds[at + 1]].decode()

    def __iter__(self) -> Iterator[str]:
        spans = starmap(slice, pairwise(self._bounds))
        return map(bytearray.decode, map(self._data.__getitem__, spans))
