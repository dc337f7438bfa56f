"""pandas DataFrames, copied to JSON Lines."""

import json
import math
from collections.abc import Callable, Mapping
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
from scrapeqc.reading.structs import struct_of

_NAME = "the DataFrame"
# In a line, NaN and the infinities are empty.
_PLAIN = frozenset({str, int, float, bool, type(None)})
_EXACT_TYPES = ("float64", "Float64", "object", "str", "string")
_ROWS_AT_ONCE = 1000

# Only subclasses of str reach the hook.
_encoder = msgspec.json.Encoder(enc_hook=str.__str__)


def open_frame(frame: pandas.DataFrame, scratch: Path) -> Part:
    """An index is data only if it has a name."""
    if named := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(level=named)
    names, report = [_label(column) for column in frame.columns], Report()
    if len(set(names)) < len(names):
        names = Grid(_NAME, [(1, names)], report).names
    columns = [frame.iloc[:, at].array for at in range(len(names))]
    copy, record = scratch_file(scratch), _record_maker(names)
    with copy.open("wb") as target:
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            pieces = [_values(column[start : start + _ROWS_AT_ONCE]) for column in columns]
            count = min(_ROWS_AT_ONCE, len(frame) - start)
            target.write(_lines(list(map(record, *pieces)) if pieces else [{}] * count))
    return open_lines(_NAME, copy, scratch, report, "record")


def _record_maker(names: list[str]) -> Callable[..., object]:
    """A struct is made and encoded far faster than a dict, but cannot have every name."""
    try:
        return struct_of(dict.fromkeys(names, Any))
    except ValueError:
        return lambda *values: dict(zip(names, values, strict=True))


def _lines(records: list[object]) -> bytes:
    try:
        return _encoder.encode_lines(records)
    except UnicodeEncodeError:  # half of a surrogate pair, which only an escape can hold
        if len(records) > 1:
            return b"".join(_lines([record]) for record in records)
        return json.dumps(msgspec.to_builtins(records[0], enc_hook=str.__str__)).encode() + b"\n"


def _values(column: Any) -> list[Any]:
    if isinstance(column, pandas.arrays.DatetimeArray) and (texts := _timestamps(column)):
        return texts
    if column.dtype.name in ("float32", "Float32"):
        # Through text, so that 0.1 does not grow digits.
        return list(map(float, map(str, column.to_numpy(np.float32, na_value=np.nan))))
    # `tolist` is far faster than iterating, but would change the type of some values.
    is_exact = column.dtype.kind in "biu" or column.dtype.name in _EXACT_TYPES
    values = np.asarray(column, object).tolist() if is_exact else list(column)
    if _PLAIN.issuperset(map(type, values)):
        return values
    return [value if type(value) in _PLAIN else _plain(value, 1) for value in values]


def _timestamps(column: Any) -> list[str | None] | None:
    """What each one's `isoformat` gives, in a tenth of the time, if Python's datetime holds all."""
    local = np.asarray(column.tz_localize(None))
    rounded = local.astype("datetime64[us]") if column.unit == "ns" else local
    # numpy gives a number for a year outside 1 to 9999.
    if int in map(type, moments := rounded.tolist()) or not np.array_equal(local, rounded, True):
        return None
    texts: list[str | None] = msgspec.to_builtins(moments)
    if column.tz is None:
        return texts
    offsets = (local - np.asarray(column.tz_convert(None))).tolist()
    examples = {offset: at for at, offset in enumerate(offsets)}
    zones = {
        offset: column[at].isoformat().removeprefix(texts[at] or "")
        for offset, at in examples.items()
    }
    return [text and text + zones[offset] for text, offset in zip(texts, offsets, strict=True)]


def _label(column: object) -> str:
    return "_".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)


def _plain(value: Any, depth: int) -> Any:
    if type(value) in _PLAIN:
        return value
    if depth > limits.NESTING:
        raise limits.too_deep(_NAME)
    if value is pandas.NA:
        return None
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
