"""Reads each option of a rule as people type it. A ValueError says what was expected."""

import math
import re
from collections.abc import Callable
from typing import Any

from scrapeqc.rules.kinds import TYPES
from scrapeqc.rules.mistakes import suggestion
from scrapeqc.rules.model import Number, Scalar

_MOST_CHOICES, _LONGEST_TEXT = 10_000, 2_000
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_TYPE_ALIASES = {"text": "string", "str": "string", "int": "integer", "bool": "boolean"}
_TYPE_ALIASES |= {"float": "number", "list": "array"}
_DATE_PARTS = {"YYYY": "%Y", "YY": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "DD": "%d"}
_DATE_PARTS |= {"HH": "%H", "mm": "%M", "ss": "%S"}


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("must be text; put it in quotes")
    if _UNSTORABLE.search(written := str(value)) or not 0 < len(written) <= _LONGEST_TEXT:
        raise ValueError(f"must be 1 to {_LONGEST_TEXT:,} ordinary characters")
    return written


def names(value: Any) -> tuple[str, ...]:
    return tuple(map(text, value if isinstance(value, list | tuple) else [value]))


def number(value: Any) -> Number:
    if isinstance(value, str):
        written = re.sub(r"[\s_]", "", value)
        try:
            value = float(written.replace(",", "") if _GROUPED.fullmatch(written) else written)
        except ValueError:
            raise ValueError(f"must be a number such as 12 or 0.5, not {value}") from None
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ValueError("must be a number such as 12 or 0.5")
    return int(value) if value == int(value) and abs(value) < 2**63 else float(value)


def amount(value: Any, most: float = math.inf) -> Number:
    """Zero or more, with or without ± and %."""
    result = number(
        value.strip().lstrip("±").removesuffix("%") if isinstance(value, str) else value
    )
    if not 0 <= result <= most:
        raise ValueError(f"must be from 0 to {most}" if most < math.inf else "must be 0 or more")
    return result


def percentage(value: Any) -> Number:
    return amount(value, 100)


def count(value: Any) -> int:
    result = number(value)
    if not isinstance(result, int) or result < 0:
        raise ValueError("must be a whole number, 0 or more")
    return result


def _change(value: Any) -> Number | str:
    is_relative = isinstance(value, str) and value.strip().endswith("%")
    return f"{amount(value)}%" if is_relative else amount(value)


def _choices(value: Any) -> tuple[Scalar, ...]:
    if not isinstance(value, list | tuple) or not 0 < len(value) <= _MOST_CHOICES:
        raise ValueError(f"must be a list such as [S, M, L], of 1 to {_MOST_CHOICES:,} values")
    # Empty values are never checked, so listing them says nothing.
    filled = [choice for choice in value if choice is not None and choice != ""]
    if not filled:
        raise ValueError("must list a value that is not empty")
    return tuple(_choice(choice) for choice in filled)


def _choice(value: Any) -> Scalar:
    if isinstance(value, bool):
        return value
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    return number(value) if isinstance(value, int | float) else text(value)


def _type(value: Any) -> str:
    name = text(value).strip().lower()
    if (name := _TYPE_ALIASES.get(name, name)) not in TYPES:
        raise ValueError(f"cannot be {value}; {suggestion(name, TYPES)}")
    return name


def _pattern(value: Any) -> str:
    _try_in_duckdb("SELECT regexp_matches('', {})", text(value), "is not a valid RE2 pattern")
    return text(value)


def _format(value: Any) -> str:
    written = text(value)
    if "%" not in written:
        written = re.sub("|".join(_DATE_PARTS), lambda match: _DATE_PARTS[match[0]], written)
    expected = "must be a date format such as %d.%m.%Y or DD.MM.YYYY"
    if "%" not in written:
        raise ValueError(expected)
    _try_in_duckdb("SELECT try_strptime('', {})", written, expected)
    return written


def _try_in_duckdb(sql: str, value: str, complaint: str) -> None:
    import duckdb

    from scrapeqc.reading.query import literal

    try:
        with duckdb.connect(config={"threads": 1, "async_threads": 0}) as connection:
            connection.execute(sql.format(literal(value))).fetchall()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].partition(": ")[2]
        raise ValueError(f"{complaint} ({cause})") from None


READERS: dict[str, Callable[[Any], Any]] = {
    "table": text,
    "field": text,
    "fields": names,
    "type": _type,
    "format": _format,
    "one_of": _choices,
    "pattern": _pattern,
    "min": number,
    "max": number,
    "min_length": count,
    "max_length": count,
    "max_change": _change,
    "max_empty": percentage,
}
THRESHOLD_READERS: dict[str, Callable[[Any], Number]] = {
    "%": percentage,
    "±%": amount,
    "records": count,
}
