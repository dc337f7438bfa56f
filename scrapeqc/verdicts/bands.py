"""The range in which one metric is expected, on a scale where its noise is even."""

import math
from typing import Literal

import msgspec

Measure = Literal["size", "cnt", "dist", "avg"]
SIGMAS = 6.0

_ABOUT = {
    "size": "the size of the run",
    "cnt": "records in which the field is filled",
    "dist": "distinct values",
    "avg": "the mean of numbers, the share true of booleans, or the mean length",
}


class Band(msgspec.Struct):
    measure: Measure
    field: str | None
    table: str | None
    centre: float
    # How far good runs move from one to the next, and the least move that matters.
    step: float
    least: float
    # The standard deviation of one record's contribution.
    noise: float
    rows: float
    # How distinct values grow with rows: 1 for an id, 0 for a category.
    growth: float = 0.0

    @property
    def about(self) -> str:
        return _ABOUT[self.measure]

    def limits(self, rows: float) -> tuple[float, float]:
        width = max(self.least, SIGMAS * math.hypot(self.step, self.noise / math.sqrt(rows or 1)))
        low, high = (self.value_at(self.centre + side * width, rows) for side in (-1, 1))
        return (low, high) if self.measure == "avg" else (math.floor(low), math.ceil(high))

    def value_at(self, position: float, rows: float) -> float:
        if self.measure == "avg":
            return position
        if self.measure == "cnt":
            return rows * math.sin(min(max(position, 0), math.pi / 2)) ** 2
        return max(0, math.expm1(min(position + self.growth * math.log1p(rows), 700)))
