"""A group's records side by side, and a default value's chart, laid out for the templates."""

from typing import NamedTuple

from scrapeqc.entities.model import Default, Group

MOST_FIELDS = 40
MOST_BARS = 10
BAR_PITCH, TOP, LEFT, LONGEST_BAR = 22, 24, 170, 290


class Line(NamedTuple):
    field: str
    values: list[str]
    differs: bool
    percent_alike: int | None


class Bar(NamedTuple):
    value: str
    entities: int
    y: int
    width: int
    chosen: bool


class Chart(NamedTuple):
    bars: list[Bar]
    height: int
    critical_x: int
    left: int = LEFT


def side_by_side(groups: list[Group]) -> list[Line]:
    """One line for each field. Those that made a single group match come first."""
    records = [record for group in groups for record in group.records]
    alike = {r.field: int(100 * r.similarity) for r in groups[0].reasons if len(groups) == 1}
    fields = dict.fromkeys([*alike, *(field for record in records for field in record)])
    lines = []
    for field in list(fields)[:MOST_FIELDS]:
        values = [record.get(field, "") for record in records]
        lines.append(Line(field, values, len(set(values)) > 1, alike.get(field)))
    return lines


def chart_of(default: Default) -> Chart:
    counts = dict(default.chart[:MOST_BARS])
    counts.setdefault(default.value, default.entity_count)
    scale = LONGEST_BAR / max(default.critical, *counts.values(), 1)
    bars = [
        Bar(value, count, TOP + n * BAR_PITCH, max(1, round(count * scale)), value == default.value)
        for n, (value, count) in enumerate(counts.items())
    ]
    return Chart(bars, TOP + len(bars) * BAR_PITCH, LEFT + round(default.critical * scale))
