"""pandas DataFrames, copied to JSON Lines."""

import json
import math
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas

from scrapeqc.reading import limits
from scrapeqc.reading.exports import open_lines
from scrapeqc.reading.grid import Grid
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.report import Report

_NAME = "the DataFrame"
# In a line, NaN and the infinities are empty.
_PLAIN = frozenset({str, int, float, bool, type(None)})
_EXACT_TYPES = ("float64", "object", "str", "string")
_ROWS_AT_ONCE = 1000
_BUFFER_BYTES = 2**18

# Only subclasses of str reach the hook.
_encode = msgspec.json.Encoder(enc_hook=str.__str__).encode


def open_frame(frame: pandas.DataFrame, scratch: Path) -> Part:
    """An index is data only if it has a name."""
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(level=named)
    names, report = [_label(column) for column in frame.columns], Report()
    if len(set(names)) < len(names):
        names = Grid(_NAME, [(1, names)], report).names
    columns = [frame.iloc[:, at].array for at in range(len(names))]
    copy = scratch_file(scratch)
    with copy.open("wb", _BUFFER_BYTES) as target:
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            pieces = [_values(column[start : start + _ROWS_AT_ONCE]) for column in columns]
            count = min(_ROWS_AT_ONCE, len(frame) - start)
            rows = zip(*pieces, strict=True) if pieces else [()] * count
            target.writelines(_line(dict(zip(names, row, strict=False))) for row in rows)
    return open_lines(_NAME, copy, scratch, report, "record")


def _line(record: dict[str, Any]) -> bytes:
    try:
        return _encode(record) + b"\n"
    except UnicodeEncodeError:  # half of a surrogate pair, which only an escape can hold
        return json.dumps(record).encode() + b"\n"


def _values(column: Any) -> list[Any]:
    """`tolist` is far faster than iterating, but would give a 32-bit number more digits."""
    is_exact = column.dtype.kind in "biu" or column.dtype.name in _EXACT_TYPES
    values = np.asarray(column, object).tolist() if is_exact else list(column)
    if _PLAIN.issuperset(map(type, values)):
        return values
    return [value if type(value) in _PLAIN else _plain(value, 1) for value in values]


def _label(column: object) -> str:
    return "_".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)


def _plain(value: Any, depth: int) -> Any:
    if type(value) in _PLAIN:
        return value
    if depth > limits.NESTING:
        raise limits.too_deep(_NAME)
    if type(value) is pandas.Timestamp:
        return value.isoformat()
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
