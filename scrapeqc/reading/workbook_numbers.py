"""A workbook's numbers and dates as text, many of one format at a time."""

import contextlib
import re
from datetime import date, datetime, time

import msgspec
import numpy as np
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, from_ISO8601

from scrapeqc.reading.spans import Numbers, Spans

_ZERO_PADDED = re.compile("00+")
_DAY_SECONDS = 86_400
# From March 1900, after Excel's false leap day, until well before the year 10000.
_FIRST_ORDINARY_DAY, _LAST_ORDINARY_DAY = 61, 2_900_000
_NUL_TO_COMMA = bytes.maketrans(b"\0", b",")
_ENDS_TO_NUL = bytes.maketrans(b",]", b"\0\0")
_decode = msgspec.json.Decoder(list[int | float]).decode


class NumberFormat:
    def __init__(self, pattern: str, epoch: datetime) -> None:
        self._epoch = epoch
        self._is_date = is_date_format(pattern)
        self._is_duration = is_timedelta_format(pattern)
        self._has_time = "h" in pattern.lower()
        self._digits = len(pattern) if _ZERO_PADDED.fullmatch(pattern) else 0

    def numbers(self, values: Spans) -> Spans:
        numbers = parsed(values)
        if self._is_date:
            ordinary = None if self._is_duration else self._ordinary_dates(numbers)
            return Spans.of(ordinary or map(self._serial, numbers))
        if self._digits:
            return Spans.of(str(n).zfill(self._digits if type(n) is int else 0) for n in numbers)
        return _written(numbers)

    def iso_dates(self, values: Spans) -> Spans:
        return Spans.of(self._moment(from_ISO8601(value)) for value in values.decoded())

    def _ordinary_dates(self, numbers: list[int | float]) -> list[str] | None:
        """What `_serial` gives, in a tenth of its time."""
        if not _FIRST_ORDINARY_DAY <= min(numbers) <= max(numbers) <= _LAST_ORDINARY_DAY:
            return None
        days, fractions = np.divmod(np.array(numbers, float), 1)
        milliseconds = days * _DAY_SECONDS * 1000 + np.rint(fractions * _DAY_SECONDS * 1000)
        moments = np.datetime64(self._epoch, "ms") + milliseconds.astype(np.int64)
        texts: list[str] = msgspec.to_builtins(moments.tolist())
        return texts if self._has_time else [text.removesuffix("T00:00:00") for text in texts]

    def _serial(self, number: float) -> str:
        try:
            return self._moment(from_excel(number, self._epoch, self._is_duration))
        except (OverflowError, ValueError):
            return "#VALUE!"

    def _moment(self, value: object) -> str:
        if isinstance(value, datetime) and value.time() == time() and not self._has_time:
            value = value.date()
        return value.isoformat() if isinstance(value, date | time) else str(value)


def whole_numbers(values: Spans) -> Numbers:
    numbers = np.array(parsed(values))
    if numbers.dtype.kind != "i":
        raise ValueError("a cell has a fraction where a whole number belongs")
    return numbers


def parsed(values: Spans) -> list[int | float]:
    """msgspec is several times as fast, but takes only JSON's spellings."""
    listed = values.joined()[:-1].tobytes().translate(_NUL_TO_COMMA)
    with contextlib.suppress(msgspec.DecodeError):
        if len(numbers := _decode(b"[%b]" % listed)) == len(values.sizes):
            return numbers
    return [float(v) if "." in v or "e" in v or "E" in v else int(v) for v in values.decoded()]


def _written(numbers: list[int | float]) -> Spans:
    """msgspec is several times as fast, but differs from `str` on the tiny, huge and infinite."""
    listed = msgspec.json.encode(numbers)
    if b"e" in listed or b"0.0000" in listed or b"n" in listed:
        return Spans.of(map(str, numbers))
    return Spans.split(listed[1:].translate(_ENDS_TO_NUL))
