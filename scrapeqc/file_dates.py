"""Reads when past runs finished from the names of their files, and never guesses."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_YEAR = r"(?P<year>20\d\d)"
_MONTH = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_GAP = r"[-_., ]{0,2}"
_TIME = (
    r"(?:(?:[-t_ ]|(?=\d{4}))(?P<hour>[01]\d|2[0-3])(?P<colon>[-_:.h]?)(?P<minute>[0-5]\d)"
    r"(?:(?P=colon)(?P<second>[0-5]\d)(?:\.\d+)?)?(?P<offset>\+[01]\d[-:]?[0-5]\d)?)?"
)


def _spelling(date: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d){date}{_TIME}(?!\d)", re.IGNORECASE | re.ASCII)


_PLAIN = [
    _spelling(rf"{_YEAR}(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)(?!\d)"),
    _spelling(rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"),
    _spelling(rf"(?P<day>\d\d?)(?:st|nd|rd|th)?{_GAP}{_MONTH}{_GAP}{_YEAR}"),
    _spelling(rf"{_MONTH}{_GAP}(?P<day>\d\d?)(?:st|nd|rd|th)?[-_., ]+{_YEAR}"),
]
_DAY_FIRST = _spelling(rf"(?P<day>\d\d?)(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap){_YEAR}")
_MONTH_FIRST = _spelling(rf"(?P<month>\d\d?)(?P<gap>[-_. ])(?P<day>\d\d?)(?P=gap){_YEAR}")
_UNIX_TIME = re.compile(r"(?<![0-9a-z])(1[4-9]\d{8}|2[01]\d{8})(?:\d{3})?(?![0-9a-z])", re.I)


@dataclass(frozen=True)
class FileDate:
    name: str
    finished_at: datetime | None = None
    problem: str = ""


def read_dates(names: Sequence[str], *, now: datetime) -> list[FileDate]:
    """Whether the day or the month comes first is settled once, by all the names together."""
    orders = [_DAY_FIRST, _MONTH_FIRST]
    fitting = [
        order
        for order in orders
        if all(_moments(name, [order]) for name in names if _moments(name, orders))
    ]
    return [_read_date(name, fitting or orders, now) for name in names]


def _read_date(name: str, orders: list[re.Pattern[str]], now: datetime) -> FileDate:
    moments = _moments(name, _PLAIN + orders) or {
        datetime.fromtimestamp(int(seconds), UTC) for seconds in _UNIX_TIME.findall(name)
    }
    if not moments:
        return FileDate(name, problem="no date in its name")
    if len(moments) > 1:
        readings = " or ".join(f"{moment.day} {moment:%b %Y}" for moment in sorted(moments))
        return FileDate(name, problem=f"could be {readings}")
    moment = moments.pop()
    if moment > now:
        return FileDate(name, problem="the date in its name is in the future")
    return FileDate(name, moment)


def _moments(name: str, spellings: list[re.Pattern[str]]) -> set[datetime]:
    return {moment for spelling in spellings for moment in _find(name, spelling)}


def _find(name: str, spelling: re.Pattern[str]) -> Iterator[datetime]:
    for match in spelling.finditer(name):
        month = match["month"].lower()
        number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
        time = ":".join(match[part] or "00" for part in ("hour", "minute", "second"))
        offset = (match["offset"] or "Z").replace("-", ":")
        with suppress(ValueError):  # Digits that only look like a date, such as 2026-13-45.
            day = f"{match['year']}-{number:02}-{match['day']:0>2}"
            yield datetime.fromisoformat(f"{day}T{time}{offset}")
