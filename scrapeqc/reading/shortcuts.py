"""Cheaper cells for a field whose values are all plainly of one kind.

Each gives what the general cell would, and says when it meets a value for which it cannot.
"""

from dataclasses import dataclass

from scrapeqc.reading.cells import (
    BLANK,
    SQL_PADDING,
    Cell,
    Kind,
    is_boolean,
    is_padded,
    paddings,
    unquoted,
)
from scrapeqc.reading.query import Query, literal

_NO_NUMBER = "(NULL::DOUBLE)"
# More than every spelling of a number.
_LIKE_A_NUMBER = r"[-+\x{2212}.,'\x{2019}_\s\pZ]*[0-9][-+0-9.,'\x{2019}_eE\s\pZ]*"
_BLANK_OR_PADDED = rf"^{BLANK}$|^[ \t\r\n\x{{a0}}]"
_NOT_PLAIN_TEXT = f"{_BLANK_OR_PADDED}|^{_LIKE_A_NUMBER}$"
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?"


@dataclass(frozen=True, kw_only=True)
class Shortcut(Cell):
    """`text` is NULL for an empty value."""

    only: Kind
    # Conditions, any of which shows a value that it cannot measure.
    missed: tuple[str, ...]

    @property
    def filled_key(self) -> str:
        """The key of a value that is not empty."""
        if self.only == Kind.TEXT:
            return f"hash({self.text})"
        return f"~hash({self.number if self.only == Kind.NUMBER else f'lower({self.text})'})"

    @property
    def filled_size(self) -> str:
        """NULL for an empty value."""
        if self.only == Kind.TEXT:
            return f"length({self.text})"
        return self.number if self.only == Kind.NUMBER else f"5 - strlen({self.text})"

    @property
    def key(self) -> str:
        return f"CASE WHEN {self.text} IS NULL THEN 0 ELSE {self.filled_key} END"

    @property
    def bytes(self) -> str:
        own = self.number_bytes if self.only == Kind.NUMBER else f"strlen({self.text})"
        return f"coalesce({own}, 0)"

    def has_kind(self, kind: Kind) -> str:
        if kind == Kind.EMPTY:
            return f"{self.text} IS NULL"
        return f"{self.text} IS NOT NULL" if kind == self.only else "false"


def _shortcut(
    only: Kind, text: str, *missed: str, number: str = _NO_NUMBER, padded: str | None = None
) -> Shortcut:
    """`padded` is None for JSON."""
    kind = f"CASE WHEN {text} IS NULL THEN 0 ELSE {only:d} END"
    return Shortcut(
        kind,
        text,
        number,
        padded=padded or "false",
        is_typed=padded is None,
        only=only,
        missed=missed,
    )


def json_shortcut(query: Query, token: str, kind: Kind) -> Shortcut | None:
    if kind == Kind.TEXT:
        is_string = f"""prefix({token}, '"')"""
        string = query.define(f"CASE WHEN {is_string} THEN {unquoted(token)} END", token)
        text = query.define(
            f"""CASE WHEN {string} BETWEEN '!' AND '~' THEN {string}
            WHEN NOT regexp_full_match({string}, '{BLANK}') THEN {string} END""",
            string,
        )
        return _shortcut(kind, text, f"({string} IS NULL AND {token} != 'null')")
    text = query.define(f"nullif({token}, 'null')", token)
    if kind == Kind.NUMBER:
        number = query.define(f"try_cast({text} AS DOUBLE)", text)
        missed = f"({text} IS NOT NULL AND NOT coalesce(abs({number}) < {2**53}, false))"
        return _shortcut(kind, text, missed, number=number)
    return (
        _shortcut(kind, text, f"{text} NOT IN ('true', 'false')") if kind == Kind.BOOLEAN else None
    )


def csv_shortcut(
    query: Query, raw: str, kind: Kind, *, only_text: bool, trims: bool
) -> Shortcut | None:
    if kind == Kind.TEXT:
        text, padded, untrimmed = raw, "false", paddings(raw)
        if trims:
            padded, untrimmed = is_padded(query, raw), []
            trimmed = f"nullif(trim({raw}, {SQL_PADDING}), '')"
            text = query.define(f"CASE WHEN {padded} THEN {trimmed} ELSE {raw} END", padded)
        start, odd = ("!", _BLANK_OR_PADDED) if only_text else (":", _NOT_PLAIN_TEXT)
        is_odd = f"""CASE WHEN {text} BETWEEN '{start}' AND '~'
                THEN {"false" if only_text else is_boolean(text)}
            WHEN {text} IS NULL OR {text} LIKE '2___-__-%' THEN false
            ELSE regexp_matches({text}, {literal(odd)}) END"""
        return _shortcut(kind, text, *untrimmed, is_odd, padded=padded)
    if kind == Kind.NUMBER:
        number = query.define(f"try_cast({raw} AS DOUBLE)")
        missed = f"""CASE WHEN {raw} BETWEEN '1' AND ':' AND abs({number}) < {2**53}
            THEN contains({raw}, '_') OR suffix({raw}, ' ')
            ELSE NOT regexp_full_match({raw}, '{_PLAIN_NUMBER}')
                OR NOT abs({number}) < {2**53} END"""
        return _shortcut(kind, raw, missed, number=number, padded="false")
    missed = f"{raw} NOT IN ('true', 'false', 'True', 'False', 'TRUE', 'FALSE')"
    return _shortcut(kind, raw, missed, padded="false") if kind == Kind.BOOLEAN else None
