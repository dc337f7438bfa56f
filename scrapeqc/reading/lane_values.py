"""What DuckDB gives for one field in its lane, and the column that is made of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading import strays
from scrapeqc.reading.batches import Column, to_numpy
from scrapeqc.reading.cells import EXACT, Cell, Kind
from scrapeqc.reading.shortcuts import FALSE_KEY, TRUE_KEY, Shortcut
from scrapeqc.reading.texts import Texts

# Which values are filled, and the keys and sizes of those.
_Values = tuple[NDArray[np.bool_], NDArray[np.uint64], NDArray[np.float64]]


def outputs_of(cell: Cell, sampled: str) -> list[str]:
    """The first is the text. A shortcut hands every text over: numpy examines them for less."""
    if not isinstance(cell, Shortcut):
        text = f"CASE WHEN {sampled} THEN {cell.text} END"
        return [text, cell.kind, f"({cell.key})::UBIGINT", cell.size]
    if cell.only == Kind.BOOLEAN:
        return [cell.written, TRUE_KEY, FALSE_KEY]
    if cell.only == Kind.NUMBER:
        return [cell.written, cell.filled_key, cell.number]
    return [cell.written, cell.filled_key]


def column_of(cell: Cell, texts: Texts, arrays: Iterator[Any]) -> Column | None:
    """Takes the outputs after the text. None if a shortcut cannot measure one of the values."""
    if not isinstance(cell, Shortcut):
        return Column(to_numpy(next(arrays)), to_numpy(next(arrays)), to_numpy(next(arrays)))
    values = _READERS[cell.only](cell, texts, arrays)
    if values is None:
        return None
    filled, key, size = values
    kind = filled.view(np.uint8) * np.uint8(cell.only)
    if len(empty := (~filled).nonzero()[0]):
        key = key.copy()
        key[empty] = 0
    return Column(kind, key, size, only=cell.only)


def bytes_of(column: Column, texts: Texts, is_typed: bool) -> int:
    """Of the values that a shortcut measured, unless they are numbers."""
    if column.only in (None, Kind.NUMBER):
        return 0
    has_blanks = is_typed and np.count_nonzero(column.kind) < np.count_nonzero(texts.sizes)
    return int(texts.sizes[column.kind > 0].sum()) if has_blanks else texts.total_bytes


def _read_texts(cell: Shortcut, texts: Texts, arrays: Iterator[Any]) -> _Values | None:
    filled, key, size = texts.sizes > 0, to_numpy(next(arrays)), texts.lengths().astype(np.float64)
    if cell.is_typed:
        blank = strays.blank_rows(texts)
        filled[blank], size[blank] = False, 0
    elif strays.has_padding(texts) or (
        strays.has_blank(texts)
        if cell.only_text
        else strays.has_number_or_blank(texts) or strays.has_boolean(texts)
    ):
        return None
    return filled, key, size


def _read_numbers(cell: Shortcut, texts: Texts, arrays: Iterator[Any]) -> _Values | None:
    filled, key, numbers = texts.sizes > 0, to_numpy(next(arrays)), next(arrays)
    size = np.where(filled, to_numpy(numbers), 0.0)
    is_all_read = numbers.length - numbers.view().null_count == np.count_nonzero(filled)
    is_exact = is_all_read and np.abs(size).max() < EXACT
    is_plain = is_exact and (cell.is_typed or not strays.has_odd_numbers(texts))
    return (filled, key, size) if is_plain else None


def _read_booleans(cell: Shortcut, texts: Texts, arrays: Iterator[Any]) -> _Values | None:
    is_true = texts.sizes == len("true")
    key = np.where(is_true, to_numpy(next(arrays)), to_numpy(next(arrays)))
    values = texts.sizes > 0, key, is_true.astype(np.float64)
    return values if strays.are_booleans(texts) else None


_READERS = {Kind.TEXT: _read_texts, Kind.NUMBER: _read_numbers, Kind.BOOLEAN: _read_booleans}
