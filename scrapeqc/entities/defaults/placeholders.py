"""Which of a field's values stand for missing data."""

from collections.abc import Sequence

import numpy as np

from scrapeqc.entities.columns import Column
from scrapeqc.entities.defaults.counting import Integers
from scrapeqc.entities.defaults.dates import stock_date
from scrapeqc.entities.defaults.peers import Peers
from scrapeqc.entities.defaults.sentinels import find_sentinels
from scrapeqc.entities.defaults.texts import filler_digits, missing_word, odd_shape, recurring

_CANDIDATES = 2000
_LONGEST = 200
_SIGNS = (stock_date, missing_word, filler_digits, odd_shape, recurring)


def find_placeholders(column: Column, counts: Integers, table: Sequence[Column]) -> dict[int, str]:
    """The reason for each placeholder, by its code. `counts` are by entity."""
    found = find_sentinels(column, counts, table)
    peers = Peers(column, counts)
    for code in np.argsort(-counts, kind="stable")[:_CANDIDATES].tolist():
        value, count = column.values[code].strip(), int(counts[code])
        if code in found or len(value) > _LONGEST:
            continue
        if reason := next(filter(None, (sign(value, count, peers) for sign in _SIGNS)), None):
            found[code] = reason
    return found
