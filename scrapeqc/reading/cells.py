"""What a value is, in SQL: its kind, its text, its identity and its size."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from scrapeqc.reading.csv_rows import PADDING
from scrapeqc.reading.query import Query, literal


class Kind(IntEnum):
    EMPTY = 0
    NUMBER = 1
    BOOLEAN = 2
    TEXT = 3
    ARRAY = 4
    OBJECT = 5


# Those for which `str.isspace` holds.
SPACES = " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
BLANK = f"[{SPACES}]*"
SQL_PADDING = literal(PADDING)
# The alternative that matches strings keeps them out of the replacement.
_WHOLE_FLOAT = r'("(?:[^"\\]|\\.)*")|\.0([,\]}])'
# From here on, a double cannot hold every whole number.
EXACT = 2**53
NOT_FINITE = ("NaN", "nan", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity")


@dataclass(frozen=True)
class Cell:
    """Names of SQL values. `text` is compact JSON for an array or an object."""

    kind: str
    text: str
    number: str
    # Whether the fields inside the value count its bytes.
    opened: str = "false"
    # Whether spaces around the value were ignored.
    padded: str = "false"
    # False for CSV, where nothing tells the number 12 from the text "12".
    is_typed: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        """The named values that its expressions use."""
        return self.kind, self.text, self.number

    def shared(self, expression: str) -> str:
        """An expression that several probes use."""
        return expression

    def has_kind(self, kind: Kind) -> str:
        return f"{self.kind} = {kind:d}"

    @property
    def key(self) -> str:
        """A hash that is equal for equal values, however they were spelled. Only empty is 0."""
        text, number = self.text, self.number
        return f"""CASE WHEN {self.has_kind(Kind.TEXT)} THEN hash({text})
            WHEN abs({number}) < {EXACT} THEN ~hash({number})
            WHEN {self.has_kind(Kind.EMPTY)} THEN 0 ELSE ~hash({self._spelled_out}) END"""

    @property
    def size(self) -> str:
        """What `_avg` is the mean of."""
        return f"""CASE WHEN {self.has_kind(Kind.BOOLEAN)} THEN (strlen({self.text}) = 4)::DOUBLE
            ELSE coalesce({self.number}, length({self.text}), 0) END"""

    @property
    def bytes(self) -> str:
        """0 for a number below `EXACT`, whose bytes follow from its value."""
        is_long = f"{self.has_kind(Kind.NUMBER)} AND abs({self.number}) >= {EXACT}"
        return f"""CASE WHEN {is_long} THEN strlen({self._digits})
            WHEN {self.kind} <= {Kind.NUMBER:d} OR {self.opened} THEN 0
            ELSE strlen({self.text}) END"""

    @property
    def _digits(self) -> str:
        """A whole number in full: as written where a double would lose digits."""
        return f"""CASE WHEN regexp_full_match({self.text}, '-?[0-9]+') THEN {self.text}
            ELSE printf('%.0f', {self.number}) END"""

    @property
    def _spelled_out(self) -> str:
        return f"""CASE WHEN {self.has_kind(Kind.NUMBER)} THEN {self._digits}
            WHEN {self.has_kind(Kind.BOOLEAN)} THEN lower({self.text})
            WHEN contains({self.text}, '.0') AND regexp_matches({self.text}, '\\.0[,\\]}}]')
                THEN regexp_replace({self._keys_sorted}, '{_WHOLE_FLOAT}', '\\1\\2', 'g')
            ELSE {self._keys_sorted} END"""

    @property
    def _keys_sorted(self) -> str:
        return f"""CASE WHEN contains({self.text}, '{{') THEN json_normalize({self.text})::VARCHAR
            ELSE {self.text} END"""


# Gives a condition on a filled value.
Probe = Callable[[Cell], str]


def json_cell(query: Query, token: str) -> Cell:
    """`token` is one value as compact JSON, or NULL. Its first character tells its kind."""
    text = query.define(
        f"""CASE WHEN prefix({token}, '"') THEN {unquoted(token)} ELSE {token} END""", token
    )
    number = query.define(
        f"CASE WHEN {token} >= '-' AND {token} < ':' THEN try_cast({token} AS DOUBLE) END", token
    )
    kind = f"""CASE WHEN prefix({token}, '"') THEN {_text_kind(text)}
        WHEN isfinite({number}) THEN {Kind.NUMBER:d}
        WHEN {token} IN ('true', 'false') THEN {Kind.BOOLEAN:d}
        WHEN prefix({token}, '[') AND {token} != '[]' THEN {Kind.ARRAY:d}
        WHEN prefix({token}, '{{') AND {token} != '{{}}' THEN {Kind.OBJECT:d}
        ELSE {Kind.EMPTY:d} END::UTINYINT"""
    return Cell(query.define(kind, text, number), text, number)


def csv_cell(query: Query, raw: str, *, only_text: str, numeric: str) -> Cell:
    """`raw` is one cell as written. In a `numeric` column, NaN and inf are empty."""
    padded = is_padded(query, raw)
    text = query.define(
        f"CASE WHEN {padded} THEN trim({raw}, {SQL_PADDING}) ELSE {raw} END", padded
    )
    # A cast that fails is slow, so dates are turned away before it.
    cast = query.define(
        f"""CASE WHEN {text} < ':' AND {text} >= '+' AND NOT {only_text}
            AND ({text} NOT LIKE '_%-%' OR {text} LIKE '%e-%' OR {text} LIKE '%E-%')
            AND NOT contains({text}, '_') AND NOT prefix({text}, '+-')
            THEN try_cast({text} AS DOUBLE) END""",
        text,
    )
    number = query.define(f"CASE WHEN isfinite({cast}) THEN {cast} END", cast)
    kind = f"""CASE WHEN {number} IS NOT NULL THEN {Kind.NUMBER:d}
        WHEN {numeric} AND {text} IN {NOT_FINITE} THEN {Kind.EMPTY:d}
        WHEN NOT {only_text} AND {_is_boolean(text)} THEN {Kind.BOOLEAN:d}
        ELSE {_text_kind(text)} END::UTINYINT"""
    return Cell(query.define(kind, number), text, number, padded=padded, is_typed=False)


def unquoted(token: str) -> str:
    return f"""from_json({token}, '"VARCHAR"')"""


def is_padded(query: Query, raw: str) -> str:
    return query.define(
        f"""CASE WHEN suffix({raw}, ' ') OR suffix({raw}, chr(160)) THEN true
            WHEN {raw} BETWEEN '!' AND '~' THEN false
            ELSE contains({SQL_PADDING}, left({raw}, 1)) END""",
        raw,
    )


def _is_boolean(text: str) -> str:
    return f"CASE WHEN strlen({text}) BETWEEN 4 AND 5 THEN lower({text}) IN ('true', 'false') END"


def _text_kind(text: str) -> str:
    """Only text that starts outside printable ASCII has to meet the slow test for blanks."""
    return f"""CASE WHEN {text} >= '!' AND {text} < '~' THEN {Kind.TEXT:d}
        WHEN NOT regexp_full_match({text}, '{BLANK}') THEN {Kind.TEXT:d}
        ELSE {Kind.EMPTY:d} END"""
