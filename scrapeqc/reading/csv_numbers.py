"""Numbers as spreadsheets spell them: with decimal commas and thousands separators.

A spelling is chosen for a whole column, because `1.234` alone could be either.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from scrapeqc.reading.csv_rows import PADDING
from scrapeqc.reading.report import Report
from scrapeqc.wording import listed, printable

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Between thousands under either decimal mark: no-break spaces and apostrophes.
_GAPS = "\xa0\u202f'\u2019"
MINUS = "\u2212"


class Spelling:
    def __init__(self, description: str, decimal: str, thousands: str) -> None:
        self.description = description
        whole = f"(?:[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|0|[1-9][0-9]*)"
        self.pattern = f"[-+{MINUS}]?{whole}(?:[{decimal}][0-9]+(?:[eE][+-]?[0-9]+)?)?"
        self.fits = re.compile(self.pattern).fullmatch
        self._to_plain = str.maketrans(decimal + MINUS, ".-", thousands)

    def plain(self, cell: str) -> str:
        text = cell.strip(PADDING)
        return self.unmarked(text) if self.fits(text) else cell

    def unmarked(self, text: str) -> str:
        return text.translate(self._to_plain)


_POINT = Spelling("decimal points and thousands separators (1,234.5)", ".", f", {_GAPS}")
_COMMA = Spelling("decimal commas (1.234,5)", ",", f". {_GAPS}")
SPELLINGS = _POINT, _COMMA
# Plain numbers match too. It is valid in Python and in DuckDB.
ANY_SPELLING = f"{_POINT.pattern}|{_COMMA.pattern}"
# Spaces alone make no number, or telephone numbers would be numbers.
MARK = f"[,{_GAPS}{MINUS}]|[.].*[.]"
_SPELLED = re.compile(f"(?=.*(?:{MARK}))(?:{ANY_SPELLING})")
_DIGITS_AND_MARKS = re.compile(f"[0-9][0-9., {_GAPS}]*")
ZERO_LED = re.compile(r"[+-]?0[0-9]+(\.[0-9]+)?")
# A cell that starts or ends with anything else is a word.
IN_NUMBERS = f"0123456789+-.,{_GAPS}{MINUS}"


@dataclass
class Evidence:
    """Counts of one column's cells."""

    only_point: int = 0
    only_comma: int = 0
    # Like 1.234 or 1,234, by their mark.
    either_point: int = 0
    either_comma: int = 0
    integers: int = 0
    # Like 1,2,3 or 10.0.0.1.
    neither: int = 0
    words: int = 0
    # Cells that are numbers only once they are respelled.
    spelled: int = 0
    zero_led: int = 0

    def add(self, text: str, times: int) -> None:
        """Of its digits, it matters only whether a run of them starts with 0."""
        point, comma = _POINT.fits(text) or NUMBER.fullmatch(text), _COMMA.fits(text)
        if point and comma:
            self.either_point += times * ("." in text)
            self.either_comma += times * ("," in text)
            self.integers += times * ("." not in text and "," not in text)
        elif point:
            self.only_point += times
        elif comma:
            self.only_comma += times
        elif _DIGITS_AND_MARKS.fullmatch(text):
            self.neither += times
        elif text:
            self.words += times
        if _SPELLED.fullmatch(text):
            self.spelled += times
        elif ZERO_LED.fullmatch(text):
            self.zero_led += times

    @property
    def is_filled(self) -> bool:
        return self != Evidence()

    def may_be_respelled(self, separator: str) -> bool:
        """`1.500` is, if any column turns out to have decimal commas."""
        return bool(
            self.spelled or (separator != "," and self.either_point and not self.only_point)
        )

    @property
    def is_numeric(self) -> bool:
        marked = self.only_point + self.only_comma + self.either_point + self.either_comma
        return marked + self.integers > self.words and 20 * self.neither <= marked


def choose_spellings(
    evidence: Mapping[str, Evidence], separator: str, report: Report
) -> dict[str, Spelling]:
    """The columns to respell. One that could be either follows the rest of the file."""
    if not any(seen.spelled for seen in evidence.values()):
        return {}
    numeric = {name: seen for name, seen in evidence.items() if seen.is_numeric}
    lean = sum(_sign(seen.only_comma - seen.only_point) for seen in numeric.values())
    chosen = {}
    for name, seen in numeric.items():
        own_lean = seen.only_comma - seen.only_point
        # Where commas separate cells, a decimal comma is the scraper's fault, not the format.
        if separator != "," and (own_lean or lean or (separator == ";") * seen.either_comma) > 0:
            if seen.may_be_respelled(separator):
                chosen[name] = _COMMA
        elif seen.only_comma:
            report.note(f"{printable(name)} has values like 12,5, which were read as text")
        elif seen.spelled:
            chosen[name] = _POINT
    for spelling in (_COMMA, _POINT):
        if columns := [printable(name) for name in chosen if chosen[name] is spelling]:
            report.note(f"{listed(columns, 10)}: numbers were read with {spelling.description}")
    return chosen


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
