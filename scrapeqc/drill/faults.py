"""The ways in which scrapers break."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from scrapeqc.drill.copies import TRAITS, Column, Copy, holders
from scrapeqc.drill.editing import Change, editing_records, editing_values
from scrapeqc.reading.records import Numeral, Record

_PAGE = 20


@dataclass(frozen=True)
class Target:
    copy: Copy
    columns: list[Column]


@dataclass(frozen=True)
class Fault:
    slug: str
    # Takes the names of the fields, and `share`.
    description: str
    start: Callable[[Target], Change]
    # The shares of records that a plain and a subtle case of the fault reach.
    plain: float
    subtle: float
    # The trait that the field needs. None for a fault of whole records.
    needs: str | None = None
    where: Literal["scattered", "stretch", "end"] = "scattered"
    fields: int = 1
    # Whether the fault changes nothing in a field that has one value throughout.
    needs_variety: bool = False


def _rewrite(trait: str, rewrite: Callable[[Any], Any]) -> Callable[[Target], Change]:
    has_trait = TRAITS[trait]
    return lambda target: editing_values(
        target.columns[0], lambda value: rewrite(value) if has_trait(value) else value
    )


def _times(factor: str) -> Callable[[Target], Change]:
    def scale(value: Any) -> Numeral:
        number = Decimal(str(value))
        places_kept = max(0, -int(number.as_tuple().exponent))
        return Numeral(f"{number * Decimal(factor):.{places_kept}f}")

    return _rewrite("amount", scale)


def _drop(target: Target) -> Change:
    return lambda lines: [b""] * len(lines)


def _double(target: Target) -> Change:
    return lambda lines: [line * 2 for line in lines]


def _same_page(target: Target) -> Change:
    page: deque[bytes] = deque()
    size = min(_PAGE, target.copy.rows // 50 + 1)

    def repeat(line: bytes) -> bytes:
        page.append(line if len(page) < size else page.popleft())
        return page[-1]

    return lambda lines: list(map(repeat, lines))


def _rename(target: Target) -> Change:
    path, key = target.columns[0].path, target.columns[0].key

    def edit(records: list[Record]) -> None:
        for holder in holders(records, path):
            holder[f"{key}_new"] = holder.pop(key)

    return editing_records(edit)


def _stick(target: Target) -> Change:
    value = target.columns[0].values[0]
    return _rewrite("value", lambda _: value)(target)


def _lag(target: Target) -> Change:
    held = deque(target.columns[0].values[:1])

    def exchange(value: Any) -> Any:
        held.append(value)
        return held.popleft()

    return _rewrite("value", exchange)(target)


def _swap(target: Target) -> Change:
    first, second = target.columns
    key, other_key = first.key, second.key

    def edit(records: list[Record]) -> None:
        for record in records:
            ones, others = holders([record], first.path), holders([record], second.path)
            for one, other in zip(ones, others, strict=False):
                one[key], other[other_key] = other[other_key], one[key]

    return editing_records(edit)


def _block(target: Target) -> Change:
    """The request's URL survives, the page's heading lands in one field, and no more is found."""
    heading = target.columns[0]
    lost = [c for c in target.copy.columns if "value" in c.traits and "url" not in c.traits]

    def edit(records: list[Record]) -> None:
        for column in lost:
            key, value = column.key, "One moment while we check you" if column is heading else None
            for holder in holders(records, column.path):
                holder[key] = value

    return editing_records(edit)


def _day_first(date: str) -> str:
    return f"{date[8:10]}/{date[5:7]}/{date[:4]}{date[10:]}"


# The commonest come first: a huge run gets only the first dozen that suit it.
# fmt: off
FAULTS = (
    Fault("emptied", "A selector stops matching: {0} is empty in {share} of records",
          _rewrite("value", lambda _: None), 0.4, 0.06, "value"),
    Fault("stopped_early", "The run stops early, without the last {share} of its records",
          _drop, 0.4, 0.12, where="end"),
    Fault("blocked", "A block page is scraped for the last {share} of records, its heading as {0}",
          _block, 0.3, 0.04, "text", "end"),
    Fault("page_repeated", "Pagination sticks: the last {share} of records repeat one page",
          _same_page, 0.35, 0.07, where="end"),
    Fault("placeholder", "A fallback fills {0} with a placeholder in {share} of records",
          _rewrite("text", lambda _: "(not listed)"), 0.35, 0.05, "text"),
    Fault("swapped", "Two columns change places: {0} and {1}, in {share} of records",
          _swap, 1, 0.08, "value", "stretch", fields=2, needs_variety=True),
    Fault("wrong_unit", "A decimal point is lost: {0} is 100 times too large in {share} of records",
          _times("100"), 0.5, 0.04, "amount"),
    Fault("number_as_text", "{0} arrives as text, with a currency sign, in {share} of records",
          _rewrite("number", lambda number: f"${number}"), 0.6, 0.05, "number"),
    Fault("renamed", "{0} arrives under another name in {share} of records",
          _rename, 1, 0.08, "value", "end"),
    Fault("stuck", "A selector matches a banner: {0} has one value in {share} of records",
          _stick, 1, 0.12, "value", "stretch", needs_variety=True),
    Fault("section_lost", "A section of the site is missed, with {share} of the records",
          _drop, 0.3, 0.08, where="stretch"),
    Fault("markup", "HTML leaks into {0} in {share} of records",
          _rewrite("text", lambda text: f'<span class="v">{text}</span>'), 0.6, 0.05, "text"),
    Fault("duplicated", "Retries emit {share} of records twice", _double, 0.4, 0.06),
    Fault("cut_short", "Only a teaser is scraped: {0} is cut short in {share} of records",
          _rewrite("prose", lambda text: text[: len(text) // 3] + "…"), 0.7, 0.1, "prose"),
    Fault("zeroed", "A failed parse leaves {0} at 0 in {share} of records",
          _rewrite("number", lambda _: 0), 0.4, 0.05, "amount"),
    Fault("misaligned", "Lists slip by one: {0} belongs to the record before in {share} of records",
          _lag, 1, 0.15, "value", "end", needs_variety=True),
    Fault("other_currency", "A proxy moves abroad: {0} is 30% higher in {share} of records",
          _times("1.3"), 1, 0.2, "amount", "stretch"),
    Fault("mojibake", "{0} is decoded with the wrong encoding in {share} of records",
          _rewrite("text", lambda text: text.encode().decode("latin-1")), 1, 0.1, "accented"),
    Fault("date_format", "The locale changes: {0} is written day first in {share} of records",
          _rewrite("date", _day_first), 1, 0.08, "date"),
    Fault("relative_url", "{0} loses its host in {share} of records",
          _rewrite("url", lambda url: re.sub(r"^https?://[^/]+", "", url)), 1, 0.06, "url"),
    Fault("list_cut", "Lazy loading fails: {0} has only its first item in {share} of records",
          _rewrite("list", lambda items: items[:1]), 1, 0.15, "list"),
    Fault("flipped", "A test is inverted: {0} is the opposite in {share} of records",
          _rewrite("boolean", lambda truth: not truth), 1, 0.15, "boolean"),
)
# fmt: on
