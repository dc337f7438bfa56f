"""Cheaper cells for a field whose values are all plainly of one kind.

Each gives what the general cell would, and says when it meets a value for which it cannot.
"""

from dataclasses import dataclass

from scrapeqc.reading.cells import BLANK, SQL_PADDING, Cell, Kind, is_padded, unquoted
from scrapeqc.reading.query import Query

_NO_NUMBER = "(NULL::DOUBLE)"


@dataclass(frozen=True, kw_only=True)
class Shortcut(Cell):
    """`text` is NULL for an empty value."""

    query: Query
    only: Kind
    # As `text`, but it may be blank, and so costs less.
    written: str
    # The condition for a value that it cannot measure, where its text would not show that.
    missed: str | None = None
    # Whether a value like 007 has made the whole column text.
    only_text: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.written, self.number, self.filled_key

    def shared(self, expression: str) -> str:
        return self.query.define(expression, self.written, self.number)

    @property
    def filled_key(self) -> str:
        """The key of a value that is not empty."""
        if self.only == Kind.TEXT:
            return self.shared(f"hash({self.written})")
        if self.only == Kind.NUMBER:
            return self.shared(f"~hash({self.number})")
        return _boolean_key(self.query, self.written)

    @property
    def key(self) -> str:
        return f"CASE WHEN {self.text} IS NULL THEN 0 ELSE {self.filled_key} END"

    def has_kind(self, kind: Kind) -> str:
        if kind == Kind.EMPTY:
            return f"{self.text} IS NULL"
        return f"{self.text} IS NOT NULL" if kind == self.only else "false"


def _boolean_key(query: Query, text: str) -> str:
    """0 for any other text."""
    key = f"""CASE WHEN {text} = 'true' THEN ~hash('true') WHEN {text} = 'false' THEN ~hash('false')
        WHEN lower({text}) IN ('true', 'false') THEN ~hash(lower({text})) ELSE 0 END::UBIGINT"""
    return query.define(key, text)


def _kind(only: Kind, text: str) -> str:
    return f"CASE WHEN {text} IS NULL THEN 0 ELSE {only:d} END"


def _number(query: Query, only: Kind, text: str) -> str:
    return query.define(f"try_cast({text} AS DOUBLE)", text) if only == Kind.NUMBER else _NO_NUMBER


def json_shortcut(query: Query, token: str, only: Kind, *, may_be_null: bool) -> Shortcut:
    """`may_be_null` is whether JSON's null can come as a token, rather than as NULL."""
    if may_be_null:
        token = query.define(f"nullif({token}, 'null')", token)
    if only != Kind.TEXT:
        number = _number(query, only, token)
        return Shortcut(_kind(only, token), token, number, query=query, only=only, written=token)
    string = query.define(unquoted(token), token)
    text = f"""(CASE WHEN {string} BETWEEN '!' AND '~' THEN {string}
        WHEN NOT regexp_full_match({string}, '{BLANK}') THEN {string} END)"""
    missed = f"""NOT prefix({token}, '"')"""
    return Shortcut(
        _kind(only, text), text, _NO_NUMBER, query=query, only=only, written=string, missed=missed
    )


def csv_shortcut(query: Query, raw: str, only: Kind, *, only_text: bool, trims: bool) -> Shortcut:
    text, padded = raw, "false"
    if trims and only == Kind.TEXT:
        padded, trimmed = is_padded(query, raw), f"nullif(trim({raw}, {SQL_PADDING}), '')"
        text = query.define(f"CASE WHEN {padded} THEN {trimmed} ELSE {raw} END", padded)
    return Shortcut(
        _kind(only, text),
        text,
        _number(query, only, text),
        padded=padded,
        is_typed=False,
        query=query,
        only=only,
        written=text,
        only_text=only_text,
    )
