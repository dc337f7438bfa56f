"""Ways in which scrapers break. Each takes a good run's records, and gives what was scraped."""

from collections.abc import Callable

from apps.pipeline.demo.sites import Record

# Text stands for a file that holds no records at all.
Fault = Callable[[list[Record]], list[Record] | str]


def emptied(field: str, *, where: str, equals: str) -> Fault:
    """One kind of page got a new layout."""
    return lambda records: [r | {field: None} if r[where] == equals else r for r in records]


def vanished(field: str) -> Fault:
    return lambda records: [{k: v for k, v in r.items() if k != field} for r in records]


def scaled(field: str, factor: int) -> Fault:
    """The decimal point was lost."""
    return lambda records: [r | {field: round(r[field] * factor)} for r in records]


def stuck(field: str, value: str) -> Fault:
    """The selector now matches a banner."""
    return lambda records: [r | {field: value} for r in records]


def stopped_at(share: float) -> Fault:
    return lambda records: records[: int(len(records) * share)]


def first_page_repeated(records: list[Record]) -> list[Record]:
    return [records[position % 40] for position in range(len(records))]


def blocked(records: list[Record]) -> str:
    return (
        "<!DOCTYPE html>\n<html><head><title>403 Forbidden</title></head>\n"
        "<body><h1>Access denied</h1></body></html>\n"
    )
