"""Lengths of time, as people write them."""

import re
from datetime import timedelta

SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_SPELLINGS = {
    spelling: seconds
    for unit, seconds in SECONDS.items()
    for spelling in (unit, f"{unit}s", unit[0], unit[:3], f"{unit[:3]}s")
} | {"hr": 3600, "hrs": 3600}
_WORDS = {"hourly": "1 hour", "daily": "1 day", "weekly": "1 week"}
_PART = re.compile(r"(\d{1,7}(?:\.\d{1,6})?) ?([a-z]+)[, ]*")


def format_span(span: timedelta) -> str:
    left, parts = round(span.total_seconds()), []
    for unit, seconds in SECONDS.items():
        count, left = divmod(left, seconds)
        if count:
            parts.append(f"{count} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts) or "under a second"


def format_interval(interval: timedelta) -> str:
    return "every " + re.sub(r"^1 (?=\w+$)", "", format_span(interval))


def parse_span(text: str) -> timedelta | None:
    """None unless all of the text is understood."""
    text = " ".join(text.lower().split()).removeprefix("every ")
    text = _WORDS.get(text, f"1 {text}" if text in SECONDS else text)
    parts = _PART.findall(text)
    if not 0 < len(parts) <= len(SECONDS) or _PART.sub("", text):
        return None
    if any(unit not in _SPELLINGS for _, unit in parts):
        return None
    return timedelta(seconds=sum(float(count) * _SPELLINGS[unit] for count, unit in parts))
