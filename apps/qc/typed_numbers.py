"""A number as a person types it: 1234.5, 1,234.5, 1 234,5 or 1.234,5."""

import math
import re

from apps.accounts.errors import Invalid

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_COMMAS_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_COMMA_IS_DECIMAL = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+")


def read_number(typed: str, *, is_count: bool) -> float:
    """`is_count` settles "1,234", which could otherwise be a thousand times more or less."""
    text = re.sub(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))", "", typed.strip()).replace("−", "-")
    grouped, decimal = _COMMAS_GROUP.fullmatch(text), _COMMA_IS_DECIMAL.fullmatch(text)
    if grouped and decimal and not is_count:
        raise Invalid(f"Write {text} as {text.replace(',', '')} or as {text.replace(',', '.')}.")
    if grouped:
        text = text.replace(",", "")
    elif decimal:
        text = text.replace(".", "").replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(number := float(text)):
        raise Invalid("Enter a number, such as 1200 or 0.95.")
    return number
