"""Fingerprints of some records of a table, by which two runs are compared record by record."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.cells import Kind
from scrapeqc.wording import printable

Keys = NDArray[np.uint32]
ALL_KEYS = 2**32
TEXT_KEPT = 100


def joint_key(keys: Sequence[Keys] | Keys) -> Keys:
    """One key for the values of several fields. `sampling` computes the same in SQL."""
    weights = np.arange(1, 2 * len(keys), 2, dtype=np.uint32)[:, None]
    joint: Keys = (np.asarray(keys) * weights).sum(axis=0, dtype=np.uint32)
    return joint


def label_of(kind: int, text: str) -> str:
    """How a value is shown, and known from run to run, whatever its spelling in the file."""
    if kind == Kind.BOOLEAN:
        return text.lower()
    if kind == Kind.NUMBER and not text.lstrip("-").isdigit():
        return repr(float(text)).removesuffix(".0")
    return printable(shortened(text), TEXT_KEPT)


def shortened(text: str, most: int = TEXT_KEPT) -> str:
    return text if len(text) <= most else f"{text[: most - 21]}…{text[-20:]}"


class Choice(msgspec.Struct):
    """The sample holds every record whose joint key of these fields is below `cut`."""

    fields: list[str]
    cut: int


class Sample(msgspec.Struct, dict=True):
    """The matrices have a line for each field and a column for each record, in the file's order."""

    fields: list[str]
    records: int
    # Empty where the sample is the whole table.
    choices: list[Choice]
    # A mark of DuckDB's hash. Keys can be compared only between samples with the same mark.
    hashed_by: str
    packed: bytes
    packed_texts: bytes

    @classmethod
    def pack(
        cls,
        fields: list[str],
        choices: list[Choice],
        hashed_by: str,
        matrices: tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]],
        texts: list[list[str]],
    ) -> Self:
        """The matrices are rows, keys, sizes and kinds."""
        types = ("<u4", "<u4", "<f4", "u1")
        packed = b"".join(m.astype(t).tobytes() for m, t in zip(matrices, types, strict=True))
        encoded = zlib.compress(msgspec.json.encode(texts), 1)
        return cls(fields, len(matrices[0]), choices, hashed_by, zlib.compress(packed, 1), encoded)

    @cached_property
    def _unpacked(self) -> bytes:
        return zlib.decompress(self.packed)

    def _matrix(self, dtype: str, bytes_before: int) -> NDArray[Any]:
        values = len(self.fields) * self.records
        offset = 4 * self.records + bytes_before * values
        flat = np.frombuffer(self._unpacked, dtype, values, offset)
        return flat.reshape(len(self.fields), self.records)

    @property
    def rows(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._unpacked, "<u4", self.records)

    @cached_property
    def keys(self) -> Keys:
        """Equal for equal values, and 0 for empty ones."""
        return self._matrix("<u4", 0)

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        return self._matrix("<f4", 4)

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return self._matrix("u1", 8)

    @cached_property
    def texts(self) -> list[list[str]]:
        return msgspec.json.decode(zlib.decompress(self.packed_texts), type=list[list[str]])

    @cached_property
    def lines(self) -> dict[str, int]:
        """Each field's line in the matrices."""
        return {field: line for line, field in enumerate(self.fields)}

    def key_of(self, fields: Sequence[str]) -> Keys:
        return joint_key(self.keys[np.array([self.lines[field] for field in fields], np.intp)])

    def cut_for(self, fields: Sequence[str]) -> int:
        """Below which joint key of these fields the sample holds every record."""
        if not all(field in self.lines for field in fields):
            return 0
        cuts = (choice.cut for choice in self.choices if choice.fields == list(fields))
        return max(cuts, default=0) if self.choices else ALL_KEYS
