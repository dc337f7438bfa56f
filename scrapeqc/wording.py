"""Numbers and lists as they appear in sentences."""

import math
import re
from collections.abc import Sequence

# No database or terminal takes these: control characters and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def format_number(value: float | None) -> str:
    """A whole number in full, any other to about four significant digits."""
    if value is None:
        return ""
    if abs(value) >= 1e21 or 0 < abs(value) < 1e-6:
        return f"{value:.4g}"
    if value == int(value):
        return f"{int(value):,}"
    decimals = max(1, 3 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Never 0% or 100% unless it is."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    decimals = 1 if share < 0.1 or 0.99 < share < 1 else 0
    return f"{100 * share:,.{decimals}f}".removesuffix(".0") + "%"


def counted(number: float, noun: str) -> str:
    return f"{format_number(number)} {noun}{'' if number == 1 else 's'}"


def listed(
    words: Sequence[str], most: int = 3, total: int | None = None, joiner: str = "and"
) -> str:
    """`a, b and c`, or `a, b, c and 4 more`. `total` counts words that were not kept."""
    shown = list(words[:most])
    if more := (total or len(words)) - len(shown):
        shown.append(f"{more:,} more")
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str, most: int = 200) -> str:
    text = text if len(text) <= most else text[: most - 1] + "…"
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)
