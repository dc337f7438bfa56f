"""The range in which one metric is expected, and its bounds for a run of a given size and time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from scrapeqc.verdicts.signals import SIGNALS, Scale, Signal

RARITY_SIGMAS = 2.5
_LARGEST_LOG = 700
# How many times over one wild value may multiply a mean.
_WILDEST = 10
# So many values may double or vanish, which matters where there are few.
_ODD_VALUES = 3


class Occasion(NamedTuple):
    # The time since the last good run, in usual gaps between runs. It is at least 1.
    gap: float = 1.0
    weekday: int | None = None


class Band(msgspec.Struct, array_like=True):
    """Positions and widths are on the signal's scale."""

    signal: str
    field: str | None
    table: str | None
    # How many runs it was learned from, and how many records or values it rested on in the last.
    runs: int
    count: int
    # A rarity's centre is the highest share that good runs had.
    centre: float
    # The least that the metric must fall or rise to fail.
    fall: float
    rise: float
    # The width that the moves between good runs call for, and the width that sampling noise
    # calls for in a run of one record.
    width: float = 0.0
    noise: float = 0.0
    widest: float = _LARGEST_LOG
    # The usual move from one run to the next.
    trend: float = 0.0
    # So many records may differ, whatever the share.
    tolerated: float = 0.0
    # Sizes far above this are on a logarithmic scale, and those below it on a linear one.
    unit: float = 1.0
    # How distinct values grow with the number of values: 1 for ids, 0 for categories.
    growth: float = 0.0
    # Where a slow decline has gone too far, and the position at which it began.
    floor: tuple[float, float] | None = None
    weekdays: list[float] = []

    @property
    def meaning(self) -> Signal:
        return SIGNALS[self.signal]

    def usual(self, count: int, occasion: Occasion) -> float:
        return self.value_at(self._centre_on(occasion), count)

    def limits(
        self, count: int, occasion: Occasion, spread: float = 0
    ) -> tuple[float | None, float | None]:
        """`spread` is that of the run's own values, where the metric is their mean."""
        signal, size = self.meaning, max(1, count)
        if signal.scale is Scale.RARITY:
            return None, self._ceiling(size, occasion.gap if signal.accrues else 1)
        centre = self._centre_on(occasion)
        width = math.hypot(self.width * math.sqrt(occasion.gap), self.noise / math.sqrt(size))
        width = min(width, self.widest)
        ahead = self.trend * occasion.gap
        lowest = centre + min(0, ahead) - max(self.fall, width)
        low = self.value_at(
            max(lowest, self.floor[0] + centre - self.centre) if self.floor else lowest, count
        )
        high = self.value_at(centre + max(0, ahead) + max(self.rise, width), count)
        usual, whole = self.value_at(centre, count), self._whole(count)
        slack = self.tolerated * (whole / size if signal.scale is Scale.SHARE else 1)
        if self.signal in ("mean", "length"):
            slack += _ODD_VALUES * abs(usual) / size
            slack += min(2 * spread / math.sqrt(size), _WILDEST * abs(usual))
        low, high = min(low, usual - slack), max(high, usual + slack)
        if signal.scale is Scale.SHARE:
            low, high = max(0, low), min(whole, high)
        if signal.whole:
            # A run with no records is never like runs that had some.
            least = int(self.signal == "rows" and usual >= 1)
            return max(least, math.ceil(low - 1e-6)), math.floor(high + 1e-6)
        has_max = self.rise <= _LARGEST_LOG
        return _rounded(low, math.floor), (_rounded(high, math.ceil) if has_max else None)

    def value_at(self, position: float, count: int) -> float:
        scale = self.meaning.scale
        if scale is Scale.RARITY:
            return 100 * position
        if scale is Scale.SHARE:
            return self._whole(count) * math.sin(min(max(position, 0), math.pi / 2)) ** 2
        size = math.sinh(min(max(position, -_LARGEST_LOG), _LARGEST_LOG)) * self.unit
        return float(min(max(size * max(1, count) ** self.growth, -1e308), 1e308))

    def _whole(self, count: int) -> float:
        return count if self.meaning.whole else 100 if self.meaning.percent else 1

    def _centre_on(self, occasion: Occasion) -> float:
        known = self.weekdays and occasion.weekday is not None
        return self.centre + (self.weekdays[occasion.weekday or 0] if known else 0)

    def _ceiling(self, size: int, gap: float) -> float:
        highest = min(1, self.centre * gap)
        noise = RARITY_SIGMAS * math.sqrt(highest * (1 - highest) / size)
        allowed = max(self.rise, self.tolerated / size, math.hypot(self.width * highest, noise))
        return _rounded(100 * min(1, highest + allowed), math.ceil)


def _rounded(value: float, towards: Callable[[float], int]) -> float:
    """To four significant digits, outwards, so that a bound is what people see."""
    if not 1e-300 < abs(value) < 1e300:
        return value
    digits = 3 - math.floor(math.log10(abs(value)))
    return round(towards(value * 10.0**digits) / 10.0**digits, digits)
