"""Looks through a column's texts for a value that its shortcut would measure wrongly."""

import re

import numpy as np

from scrapeqc.reading.cells import SPACES
from scrapeqc.reading.csv_rows import PADDING
from scrapeqc.reading.texts import Alphabet, Rows, Texts

_BLANKS = Alphabet(SPACES)
_BOOLEAN_STARTS = Alphabet("tTfF")
# More than every spelling of a number.
_LIKE_A_NUMBER = re.compile(r"[-+\u2212.,'\u2019_\s]*[0-9][-+0-9.,'\u2019_eE\s]*")
_IN_NUMBERS = Alphabet(f"-+0123456789.,'_eE\u2212\u2019{SPACES}")


def blank_rows(texts: Texts) -> Rows:
    """The texts that hold spaces and nothing else."""
    if texts.lowest > ord(" ") or texts.lowest_first > ord(" "):
        return np.empty(0, np.intp)
    rows = texts.made_of(_BLANKS, texts.framed_by(_BLANKS))
    return rows.compress([text.isspace() for text in texts.pick(rows)])


def has_padding(texts: Texts) -> bool:
    if texts.lowest > ord(" "):
        return False
    has_led = texts.lowest_first <= ord(" ") and texts.any_starts_with(PADDING)
    return has_led or texts.any_ends_with(" \xa0")


def are_texts(texts: Texts) -> bool:
    """Whether none of a CSV column's cells could be a number or a boolean."""
    return not _has_number(texts) and not _has_boolean(texts)


def _has_number(texts: Texts) -> bool:
    if texts.lowest > ord("9") or texts.lowest_first > ord("9"):
        return False
    rows = texts.framed_by(_IN_NUMBERS)
    is_date = (texts.byte_at(4, rows) == ord("-")) & (texts.byte_at(7, rows) == ord("-"))
    suspects = set(texts.pick(texts.made_of(_IN_NUMBERS, rows[~is_date])))
    return any(map(_LIKE_A_NUMBER.fullmatch, suspects))


def _has_boolean(texts: Texts) -> bool:
    rows = (texts.sizes >> 1 == 2).nonzero()[0]  # of four or five bytes
    if not len(rows):
        return False
    rows = rows[_BOOLEAN_STARTS.holds(texts.first.take(rows))]
    rows = rows[texts.byte_at(4, rows) | 0x20 == ord("e")]
    return any(text.lower() in ("true", "false") for text in texts.pick(rows))


def has_odd_numbers(texts: Texts) -> bool:
    """DuckDB's cast also takes 007, 1_000 and padded numbers. NaN and inf show in its result."""
    if texts.lowest < ord("-") or b"_" in texts.joined():
        return True
    if texts.lowest_first > ord("0"):
        return False
    if texts.any_starts_with("."):
        return True
    rows = np.flatnonzero((texts.first <= ord("0")) & (texts.sizes > 1))
    is_negative = texts.first[rows] == ord("-")
    for lead, led in enumerate((rows[~is_negative], rows[is_negative])):
        led = led[(texts.byte_at(lead, led) == ord("0")) & (texts.sizes[led] > lead + 1)]
        if (texts.byte_at(lead + 1, led) != ord(".")).any():
            return True
    return False
