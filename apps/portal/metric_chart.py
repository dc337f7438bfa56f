"""One metric over a robot's runs, laid out for SVG in percent, so that it fits any width."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from apps.qc.summaries import Reading
from apps.runs.models import Run, Status

TICKS = 4
MARGIN = 0.08
# A bound further from the values than this many times their size would flatten the line.
FARTHEST_BOUND = 3


class Point(NamedTuple):
    run: Run
    reading: Reading | None
    left: str
    x: str
    y: str
    shape: str


class Chart(NamedTuple):
    points: list[Point]
    step: str
    line: str
    band: str
    ticks: list[tuple[str, float]]
    dates: list[Point]
    unit: str


def chart(runs: Sequence[Run], readings: Mapping[int, Reading]) -> Chart | None:
    """The runs are oldest first. One with no value is drawn on the floor."""
    values = [r.value for r in readings.values() if r.value is not None]
    if not values:
        return None
    bounds = [b for r in readings.values() for b in (r.min, r.max) if b is not None]
    low, high = _extent(values, bounds)
    step = 100 / len(runs)

    def y(value: float | None, otherwise: float = 100) -> str:
        at = otherwise if value is None else 100 * ((high / 2 - value / 2) / (high / 2 - low / 2))
        return f"{min(102, max(-2, at)):.2f}"

    points = []
    for at, run in enumerate(runs):
        reading = readings.get(run.pk)
        left, x = f"{at * step:.2f}", f"{(at + 0.5) * step:.2f}"
        height = y(reading.value if reading else None)
        points.append(Point(run, reading, left, x, height, _shape(run, reading)))

    line = band = ""
    for drawn, group in groupby(points, lambda p: bool(p.reading and p.reading.value is not None)):
        if drawn:
            line += "M" + "L".join(f"{point.x},{point.y}" for point in group)
    for at, point in enumerate(points):
        if (r := point.reading) and (r.min is not None or r.max is not None):
            band += f"M{point.left},{y(r.max, 0)}H{(at + 1) * step:.2f}V{y(r.min)}H{point.left}Z"
    ticks = [(y(tick), tick) for tick in _ticks(low, high)]
    dates = [points[at] for at in sorted({0, len(points) // 2, len(points) - 1})]
    unit = next(iter(readings.values())).unit
    return Chart(points, f"{step:.2f}", line, band, ticks, dates, unit)


def _shape(run: Run, reading: Reading | None) -> str:
    if run.status in (Status.FAILED, Status.DEFUNCT):
        return "triangle"
    if run.status == Status.QC_FAIL:
        return "cross" if reading and reading.failed else "diamond"
    return "dot" if reading and reading.value is not None else "gap"


def _extent(values: list[float], bounds: list[float]) -> tuple[float, float]:
    size = max(map(abs, values)) or max(map(abs, bounds), default=1) or 1
    shown = values + [b for b in bounds if abs(b - values[0]) <= FARTHEST_BOUND * size]
    low, high = max(min(shown), -1e300), min(max(shown), 1e300)
    margin = max(MARGIN * (high - low), 1e-300) if high - low > size * 1e-3 else MARGIN * size
    return min(low, 1e299) - min(margin, 1e299), max(high, -1e299) + min(margin, 1e299)


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    gap = next(n * power for n in (1, 2, 5, 10) if n * power >= rough * 0.8)
    return [n * gap for n in range(math.ceil(low / gap), math.floor(high / gap) + 1)]
