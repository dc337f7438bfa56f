"""How alike two values of one field are, and how much their agreement says."""

import re
from enum import Enum, auto
from functools import cached_property, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import Floats, Positions, distinct_in_order
from scrapeqc.entities.columns import Codes, Column
from scrapeqc.entities.likeness import Likeness, edits_between
from scrapeqc.entities.spelling import normalize
from scrapeqc.entities.threads import by_spans

Rows = Positions

_VALUES_AT_ONCE, _PAIRS_AT_ONCE = 4096, 2**14
_PROSE_LENGTH = 90
_LINK = re.compile(r"(https?://|/|\S+@)\S+$")
_LIST_MARK = re.compile(r"[|;*,]+")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


class Sort(Enum):
    # Names and addresses: compared by words and 3-grams, weighted by rarity.
    TEXT = auto()
    # Descriptions, which often differ for one thing and are often shared between things.
    PROSE = auto()
    # Several things in one value, such as tags or authors.
    LIST = auto()
    # Ids, URLs, telephone numbers, postcodes and dates: equal, one slip apart, or different.
    CODE = auto()
    # Prices, counts, coordinates and times: equal or different.
    QUANTITY = auto()


class Compared:
    """A field prepared for comparing. Its codes stand for normalized values."""

    def __init__(self, column: Column, is_exact: bool) -> None:
        self.name = column.name
        self.sort = Sort.QUANTITY if is_exact else _sort_of(column)
        self._values = column.values
        codes = np.arange(len(column.values), dtype=np.int32)
        if self.sort is not Sort.QUANTITY:
            codes, self.texts = self._normalized()
        self.code_of_value = np.append(codes, np.int32(-1))
        self.codes: Codes = self.code_of_value[column.codes]

    def _normalized(self) -> tuple[Codes, NDArray[np.object_]]:
        def texts_in(span: slice) -> list[str]:
            texts = normalize(self._values[span])
            return [text.replace(" ", "") for text in texts] if self.sort is Sort.CODE else texts

        # The empty text comes first, to get the code -1.
        texts = ["", *chain.from_iterable(by_spans(texts_in, len(self._values), _VALUES_AT_ONCE))]
        firsts, codes = distinct_in_order(np.fromiter(map(hash, texts), np.int64, len(texts)))
        return codes[1:] - 1, np.array(texts, object)[firsts[1:]]

    @cached_property
    def texts(self) -> NDArray[np.object_]:
        """By code. Those of ids take much memory and are seldom needed, so `count` drops them."""
        return self._normalized()[1]

    def count(self, rows: Rows) -> None:
        """Learn how rare each value is among these records."""
        codes = self.codes[rows]
        self.counts = np.bincount(codes[codes >= 0], minlength=self.code_of_value.max() + 1)
        filled, self.records = int(self.counts.sum()), len(rows)
        pairs = float(np.square(self.counts, dtype=float).sum())
        # As many equally common values would agree by chance as often.
        self.variety = filled**2 / pairs if pairs else 1.0
        self.distinct = int(np.count_nonzero(self.counts))
        self.is_unique = self.distinct >= 0.95 * filled
        # One value that half of the records share does not make a field a category.
        self.is_category = self.variety < min(30, 0.4 * filled) and self.distinct < max(
            60, filled**0.5
        )
        self.is_identifying = (
            bool(filled) and not self.is_category and self.sort is not Sort.QUANTITY
        )
        self.surprisal = np.log((self.records + 3) / np.maximum(self.counts, 1)).astype(np.float32)
        self._is_exact = self.sort is Sort.QUANTITY
        if self.sort is Sort.CODE and self.is_unique:
            # Neighbouring ids differ by one digit too, where every record has its own.
            self._is_exact = True
            del self.texts

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.texts, are_names=self.sort is Sort.TEXT)

    def similarity(self, left: Codes, right: Codes) -> Floats:
        """From 0 to 1, and NaN where either is empty."""
        result: Floats = (left == right).astype(np.float32)
        result[np.minimum(left, right) < 0] = np.nan
        if not self._is_exact and len(differing := np.flatnonzero(result == 0)):
            left, right = left[differing], right[differing]
            packed = np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right)
            pairs, of_pair = np.unique(packed, return_inverse=True)
            is_code = self.sort is Sort.CODE
            compare = partial(_of_codes, self.texts) if is_code else self.likeness.of
            found = by_spans(
                lambda span: compare(pairs[span] >> 32, pairs[span] & 2**32 - 1),
                len(pairs),
                _PAIRS_AT_ONCE,
            )
            result[differing] = np.concatenate(list(found))[of_pair]
        return result


def _of_codes(texts: NDArray[np.object_], left: Rows, right: Rows) -> Floats:
    one, other = texts[left], texts[right]
    slips = np.flatnonzero(edits_between(one, other, 1) == 1)
    result = np.zeros(len(one), np.float32)
    result[slips] = [0.5 * (max(len(one[at]), len(other[at])) >= 4) for at in slips.tolist()]
    return result


def _sort_of(column: Column) -> Sort:
    step = 1 + len(column.values) // 500
    values, numbers = column.values[::step], column.numbers[::step]
    is_number = ~np.isnan(numbers)
    if is_number.sum() > 0.8 * len(values):
        digits = np.floor(np.log10(np.abs(numbers[is_number]) + 0.5)) + 1
        is_whole = (numbers[is_number] % 1 == 0).all()
        is_even = np.median(digits) >= 4 and np.mean(digits == np.median(digits)) >= 0.8
        return Sort.CODE if is_whole and is_even else Sort.QUANTITY
    if 2 * sum(bool(_TIMESTAMP.match(value)) for value in values) > len(values):
        return Sort.QUANTITY
    codes = sum(
        len(v) <= 24 and 2 * sum(map(str.isdigit, v)) >= sum(map(str.isalnum, v)) for v in values
    )
    if codes > 0.7 * len(values) or 2 * sum(bool(_LINK.match(v)) for v in values) > len(values):
        return Sort.CODE
    # An address has commas too, but about as many in each value.
    items = np.array([len(_LIST_MARK.findall(value)) for value in values] or [0])
    if items.mean() >= 0.8 and items.std() >= max(1, 0.5 * items.mean()):
        return Sort.LIST
    return Sort.PROSE if sum(map(len, values)) > _PROSE_LENGTH * len(values) else Sort.TEXT
