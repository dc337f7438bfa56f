"""What DuckDB gives for one field in its lane, and the column that is made of it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading import strays
from scrapeqc.reading.batches import Column, to_numpy
from scrapeqc.reading.cells import EXACT, Cell, Kind
from scrapeqc.reading.shortcuts import Shortcut
from scrapeqc.reading.texts import Texts


class _Values(NamedTuple):
    filled: NDArray[np.bool_]
    size: NDArray[np.float64]
    # The sum of their `Cell.bytes`.
    bytes: int


def outputs_of(cell: Cell, sampled: str) -> list[str]:
    """The first is the text. A shortcut hands every text over: numpy examines them for less."""
    if not isinstance(cell, Shortcut):
        text = f"CASE WHEN {sampled} THEN {cell.text} END"
        return [text, f"({cell.key})::UBIGINT", cell.kind, cell.size]
    return [cell.written, cell.filled_key, *([cell.number] if cell.only == Kind.NUMBER else [])]


def column_of(cell: Cell, texts: Texts, arrays: Iterator[Any]) -> tuple[Column | None, int]:
    """Takes the outputs after the text. Gives the column, and the bytes that a shortcut counted.

    There is no column if a shortcut cannot measure one of the values.
    """
    key = to_numpy(next(arrays))
    if not isinstance(cell, Shortcut):
        return Column(to_numpy(next(arrays)), key, to_numpy(next(arrays))), 0
    if cell.only == Kind.TEXT:
        values = _read_texts(cell, texts)
    elif cell.only == Kind.NUMBER:
        values = _read_numbers(cell, texts, next(arrays))
    else:
        values = _read_booleans(texts, key)
    if values is None:
        return None, 0
    if np.count_nonzero(values.filled) < len(key):
        key = key * values.filled
    kind = values.filled.view(np.uint8) * np.uint8(cell.only)
    return Column(kind, key, values.size, only=cell.only), values.bytes


def _read_texts(cell: Shortcut, texts: Texts) -> _Values | None:
    blank = strays.blank_rows(texts)
    if not cell.is_typed and (
        len(blank) or strays.has_padding(texts) or not (cell.only_text or strays.are_texts(texts))
    ):
        return None
    filled, size, count = texts.sizes > 0, texts.lengths().astype(np.float64), texts.total_bytes
    if len(blank):
        filled[blank], size[blank] = False, 0
        count -= int(texts.sizes[blank].sum())
    return _Values(filled, size, count)


def _read_numbers(cell: Shortcut, texts: Texts, numbers: Any) -> _Values | None:
    filled = texts.sizes > 0
    size = np.where(filled, to_numpy(numbers), 0.0)
    is_all_read = numbers.length - numbers.view().null_count == np.count_nonzero(filled)
    is_exact = is_all_read and np.abs(size).max() < EXACT
    is_plain = is_exact and (cell.is_typed or not strays.has_odd_numbers(texts))
    return _Values(filled, size, 0) if is_plain else None


def _read_booleans(texts: Texts, key: NDArray[np.uint64]) -> _Values | None:
    filled, size = texts.sizes > 0, (texts.sizes == len("true")).astype(np.float64)
    is_all_read = np.count_nonzero(key) == np.count_nonzero(filled)
    return _Values(filled, size, texts.total_bytes) if is_all_read else None
