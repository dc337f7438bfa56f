"""pandas DataFrames, copied to JSON Lines."""

import json
import math
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from scrapeqc.reading import limits
from scrapeqc.reading.exports import ExportPart
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.part import Part

_NAME = "the DataFrame"
_PLAIN = frozenset({str, int, bool, type(None)})
_EXACT_TYPES = ("float64", "object", "str", "string")
_VALUES_AT_ONCE = 1000


def open_frame(frame: pandas.DataFrame, scratch: Path) -> Part:
    """An index is data only if it has a name."""
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(level=named)
    part = ExportPart(_NAME, scratch, scratch)
    names = [_label(column) for column in frame.columns]
    if len(set(names)) < len(names):
        names = Grid(_NAME, [(1, names)], part.report).names
    columns = [_values(frame.iloc[:, at].array) for at in range(len(names))]

    def write_records(writer: RecordWriter) -> None:
        for row, *values in zip(range(1, len(frame) + 1), *columns, strict=True):
            record = dict(zip(names, values, strict=True))
            writer.write(record, json.dumps(record), row)

    part.rewrite(write_records)
    return part


def _values(column: Any) -> Iterator[Any]:
    """`tolist` is far faster than iterating, but would give a 32-bit number more digits."""
    for start in range(0, len(column), _VALUES_AT_ONCE):
        piece = column[start : start + _VALUES_AT_ONCE]
        is_exact = piece.dtype.kind in "biu" or piece.dtype.name in _EXACT_TYPES
        values = piece.tolist() if is_exact else piece
        yield from [value if type(value) in _PLAIN else _plain(value, 1) for value in values]


def _label(column: object) -> str:
    return "_".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)


def _plain(value: Any, depth: int) -> Any:
    if type(value) in _PLAIN:
        return value
    if depth > limits.NESTING:
        raise limits.too_deep(_NAME)
    if type(value) is float:
        return value if math.isfinite(value) else None
    if isinstance(value, float | np.floating):
        # Through text, so that a 32-bit 0.1 does not grow digits.
        return float(str(value)) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return [_plain(inner, depth + 1) for inner in value]
    if isinstance(value, Decimal):
        if not value.is_finite():
            return None
        return int(value) if value == value.to_integral_value() else float(value)
    if pandas.isna(value) is True:
        return None
    if isinstance(value, np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        return value.item()
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
