"""Guesses which fields identify a record, from one run alone."""

import itertools
import re
from collections.abc import Mapping, Sequence

from scrapeqc.reading.fields import Field

# From the most telling name to the least.
_NAMES = [
    re.compile(r"(?i)^_?(id|sku|url|link|key|uuid|slug)$"),
    re.compile(r"(?i:(^|[^a-z])(id|sku|ean|key|code)|url|link|slug)$|[a-z]I[dD]$"),
    re.compile(""),
]
_PASSING = re.compile(r"(?i)image|img|photo|thumb|rank|position|session|request")
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|1\d{9}(\d{3})?$")
_FRACTION = re.compile(r"-?\d*\.\d+")
_UNIQUE = 0.9
_MOST_CANDIDATES, _MOST_COMBINED = 2, 5


def guess_identities(columns: Mapping[Field, Sequence[str]]) -> list[list[Field]]:
    """The likeliest first. The order rests on what does not change from run to run."""
    records = len(next(iter(columns.values()), ()))
    distinct = {field: len(set(texts) - {""}) for field, texts in columns.items()}
    lasting = [field for field, texts in columns.items() if _may_last(texts)]
    lasting.sort(key=lambda field: (rank_of_name(field.name), field.name))
    unique = [[field] for field in lasting if distinct[field] >= _UNIQUE * records]
    if unique:
        return unique[:_MOST_CANDIDATES]
    varied = sorted(lasting, key=lambda field: -distinct[field])[:_MOST_COMBINED]
    for pair in itertools.combinations(sorted(varied, key=lasting.index), 2):
        if len(set(zip(*(columns[field] for field in pair), strict=True))) >= _UNIQUE * records:
            return [list(pair)]
    # No identity, but the sample must still be spread over the records.
    return [sorted(columns, key=lambda field: -distinct[field])[: 2 * _MOST_COMBINED]]


def rank_of_name(name: str) -> int:
    if _PASSING.search(name):
        return len(_NAMES)
    return next(rank for rank, pattern in enumerate(_NAMES) if pattern.search(name))


def _may_last(texts: Sequence[str]) -> bool:
    """Times, measurements, containers and long texts are not what a record is known by."""
    some = [text for text in texts[:50] if text]
    fleeting = sum(
        bool(_TIME.match(text) or _FRACTION.fullmatch(text)) or text[0] in "[{" or len(text) > 250
        for text in some
    )
    return 2 * fleeting < len(some)
