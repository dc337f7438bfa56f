"""Fits a band to each metric's values in the good runs."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np
from msgspec.structs import replace

from scrapeqc.verdicts.bands import Band
from scrapeqc.verdicts.observing import Observation, Observations
from scrapeqc.verdicts.series import Course, Floats, follow, slow_decline, weekday_effects
from scrapeqc.verdicts.signals import SIGNALS, Scale

# Hundreds of metrics are judged at once and their errors have long tails, hence so many.
_SIGMAS = 5.0
_NOISE_SIGMAS = 4.0
_BEYOND_WORST = 1.4
_BEYOND_HIGHEST = 0.5
_BEYOND_ANY = math.log(2)
_LEAK = 0.1
# A drift above the first may be a step; one that is usually above the second never rests.
_DRIFT_STEP, _RESTLESS = 0.15, 0.005
_NEARLY_UNIQUE = 0.9
_NOVELTIES = ("new_value", "new_shape", "lost_value", "new_fields")
_WEEKLY = ("rows", "duration", "emits")


@dataclass(frozen=True)
class History:
    observed: Sequence[Observations]
    gaps: Floats
    weekdays: Sequence[int] | None
    accepted: Collection[int]


def fit_bands(history: History) -> dict[str, Band]:
    latest: Observations = {}
    for observed in history.observed:
        latest |= observed
    # The latest run's metrics come first, in its order.
    latest = history.observed[-1] | latest
    turnover = _turnover(history, latest)
    bands, levels = {}, {}
    for metric, last in latest.items():
        seen = [observed.get(metric) for observed in history.observed]
        if SIGNALS[last.signal].scale is Scale.RARITY:
            bands[metric] = _rarity(last, seen, history.accepted)
        elif last.signal == "drift":
            bands[metric] = _drift(last, seen, history.accepted)
        elif any(seen := [o if _is_comparable(o, last) else None for o in seen]):
            bands[metric], levels[metric] = _level(seen, turnover.get(last.table, 1))
    _follow_levels([bands[metric] for metric in levels], np.array([*levels.values()]), history)
    return bands


def _is_comparable(seen: Observation | None, last: Observation) -> bool:
    if seen is None or seen.signal != last.signal:
        return False
    return seen.count > 0 or seen.signal in _WEEKLY


def _turnover(history: History, latest: Observations) -> dict[str | None, float]:
    """The share of records that are new in each run. Only they bring sampling noise."""
    return {
        last.table: max(0.03, max(o[metric].value for o in history.observed if metric in o) / 100)
        for metric, last in latest.items()
        if last.signal == "records_new"
    }


def _caution(runs: int) -> float:
    """How much wider the bounds are for a short history."""
    return 1 + 1.5 / runs + 3 / runs**2


def _rarity(
    last: Observation, seen: Sequence[Observation | None], accepted: Collection[int]
) -> Band:
    # Much is new to the first runs only because little came before them.
    start = len(seen) // 4 if last.signal in _NOVELTIES else 0
    usual = [o for at, o in enumerate(seen) if o and at >= start and at not in accepted] or [last]
    shares = sorted(o.value / 100 for o in usual)
    runs, least = len(shares), SIGNALS[last.signal].rise
    # A change to everything at once happens once, and must not blind the metric for a month.
    if runs >= 4 and shares[-1] > 0.5 and shares[-1] > 5 * shares[-2]:
        shares.pop()
    band = Band(last.signal, last.field, last.table, runs, last.count, shares[-1], 0, least)
    band.rise = least * (1 + 3 / runs**2)
    band.width = _BEYOND_HIGHEST + 3 / runs
    # Two numbers can coincide or leap by chance; two values do not go empty by chance.
    is_sharp = last.signal in ("other_type", "emptied", "repeated_records")
    band.tolerated = 1.5 if is_sharp and not shares[-1] and runs >= 10 else 2.5
    band.tolerated += last.signal in _NOVELTIES and len(seen) < 10
    return band


def _drift(
    last: Observation, seen: Sequence[Observation | None], accepted: Collection[int]
) -> Band:
    """It is a move between runs already, so a step does not change what to expect next."""
    signal = SIGNALS[last.signal]
    positions = [math.asinh(o.value) for at, o in enumerate(seen) if o and at not in accepted]
    still = math.asinh(100)
    moves = sorted(abs(position - still) for position in positions) or [0]
    if moves[-1] > max([_DRIFT_STEP, *(_SIGMAS * move for move in moves[-2:-1])]):
        moves[-1] = 0
    band = Band(
        last.signal, last.field, last.table, len(moves), last.count, still, signal.fall, signal.rise
    )
    if median(moves) > _RESTLESS:
        band.fall, band.rise = 2 * band.fall, 2 * band.rise
    band.width = _width(math.sqrt(fmean(move**2 for move in moves)), max(moves), band.runs)
    return band


def _width(error: float, worst_error: float, runs: int) -> float:
    return _caution(runs) * max(_SIGMAS * error, _BEYOND_WORST * worst_error)


def _level(seen: Sequence[Observation | None], turnover: float) -> tuple[Band, list[float]]:
    """A band that lacks its centre and width, and the metric's positions on the band's scale."""
    known = [o for o in seen if o]
    last, runs = known[-1], len(known)
    name = last.signal
    if name == "dist" and _is_unique(known):
        name = "unique"
    signal = SIGNALS[name]
    band = Band(name, last.field, last.table, runs, last.count, 0, signal.fall, signal.rise)
    noise = _NOISE_SIGMAS * math.sqrt(turnover)
    if signal.scale is Scale.SHARE:

        def position(o: Observation) -> float:
            return _arcsine(o.value / (o.count if signal.whole else 100 if signal.percent else 1))

        shares = [math.sin(position(o)) ** 2 for o in known]
        rarer = sum(min(s, 1 - s) * o.count for s, o in zip(shares, known, strict=True))
        expected = last.count * (rarer + 0.5) / sum(o.count for o in known)
        # What has hardly ever happened is less noisy than the arcsine scale assumes.
        band.noise = noise / 2 * math.sqrt(min(1, 0.1 + expected))
        band.tolerated = 1.5 if expected < 0.06 else 2.5
    else:
        band.unit, band.growth = _unit(known), 0.0
        if name == "dist":
            band.growth, band.tolerated = median(o.value / o.count for o in known[-5:]) ** 0.5, 3
            band.noise = noise * math.sqrt(last.count / last.value) / 2
        elif name in ("mean", "length"):
            # One wild value that leaves moves the mean by one standard error.
            noise = max(noise, 2)
            band.noise = noise * max(o.spread / math.hypot(o.value, band.unit) for o in known[-10:])
        elif name in ("rows", "emits"):
            band.tolerated = 2
        elif name == "duration":
            band.tolerated = 10
        elif name == "row_size":
            band.noise = noise * 0.3

        def position(o: Observation) -> float:
            return math.asinh(o.value / max(1, o.count) ** band.growth / band.unit)

        for o in known[-10:]:
            if o.leeway:
                low, high = (position(replace(o, value=value)) for value in o.leeway)
                band.fall = max(band.fall, signal.fall + position(o) - low)
                band.rise = max(band.rise, signal.rise + high - position(o))
        if last.value == 0 and name != "rows":
            # Nothing can be learned from zero about how large the numbers will be.
            band.rise = 1e3
    return band, [position(o) if o else math.nan for o in seen]


def _is_unique(known: Sequence[Observation]) -> bool:
    """Numbers that are merely varied also coincide, and by chance."""
    least = 0.99 if known[-1].subject == "number" else _NEARLY_UNIQUE
    return median(o.value / o.count for o in known[-5:]) >= least and known[-1].count >= 20


def _unit(known: Sequence[Observation]) -> float:
    """Numbers that lie on both sides of zero are judged against their spread."""
    last = known[-1]
    if last.signal not in ("mean", "p10", "median", "p90", "spread"):
        return 0.5
    size = median(abs(o.value) for o in known) or abs(last.value)
    straddles = min(o.value for o in known) < 0 < max(o.value for o in known)
    around_zero = straddles or 10 * size < last.spread
    return min(max(last.spread if around_zero else 0.1 * size, 1e-9, 1e-6 * size), 1e300)


def _follow_levels(bands: list[Band], series: Floats, history: History) -> None:
    for line, band in enumerate(bands):
        if history.weekdays and band.signal in _WEEKLY:
            band.weekdays = weekday_effects(series[line], history.weekdays)
            if band.weekdays:
                series[line] -= np.array(band.weekdays)[list(history.weekdays)]
    least = np.array([min(band.fall, band.rise) for band in bands])
    course = follow(series, least, history.gaps, history.accepted)
    for line, band in enumerate(bands):
        _complete(band, course, line, max(history.accepted, default=0))


def _complete(band: Band, course: Course, line: int, last_accepted: int) -> None:
    band.centre, band.trend = float(course.level[line]), float(course.trend[line])
    band.width = _width(float(course.error[line]), float(course.worst_error[line]), band.runs)
    if band.weekdays:
        # Each day's effect was fitted to the same few runs that the error comes from.
        band.width *= 1 + len(set(band.weekdays)) / band.runs
    if band.signal == "rows" and band.runs >= 8:
        # However wild its moves, a run far smaller than any good one is broken.
        reach = np.nanmax(np.abs(course.steady[line] - band.centre))
        band.widest = float(reach) + _caution(band.runs) * _BEYOND_ANY
    short = 1 + 3 / band.runs**2
    band.fall, band.rise = band.fall * short, band.rise * short
    if band.meaning.scale is Scale.SHARE:
        share = math.sin(band.centre) ** 2
        band.fall = band.centre - _arcsine(share - band.fall - 0.3 * share * (1 - share))
        band.rise = _arcsine(share + band.rise) - band.centre
    if band.signal in ("rows", "cnt"):
        band.floor = _leak_floor(band, course.steady[line, last_accepted:])


def _leak_floor(band: Band, steady: Floats) -> tuple[float, float] | None:
    if not np.fmax.reduce(steady) - band.centre > 0.03:
        return None
    if band.signal == "rows":
        return slow_decline(steady, _LEAK)
    if band.centre < _arcsine(0.4):
        return None
    found = slow_decline(np.sin(steady) ** 2, _LEAK)
    return found and (_arcsine(found[0]), _arcsine(found[1]))


def _arcsine(share: float) -> float:
    return math.asin(math.sqrt(min(max(share, 0), 1)))
