"""Statistics of many short series at once. A matrix has a line for each and NaN where unknown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_STEP_SIGMAS = 6.0
_FEWEST_MOVES_FOR_STEPS = 3
_SMOOTHINGS = (1.0, 0.5, 0.2)


@dataclass(frozen=True)
class Course:
    """For each series: where it is, how it moves, and how well that predicted it."""

    level: Floats
    trend: Floats
    error: Floats
    worst_error: Floats
    # The series with its step changes taken out, so that it ends at its present level.
    steady: Floats


def follow(series: Floats, least: Floats, gaps: Floats, accepted: Collection[int]) -> Course:
    """`least` is the smallest move that could be a step. `gaps` is as in `Occasion`."""
    known = ~np.isnan(series)
    moves = np.diff(filled_forward(series), axis=1)
    moves[~known[:, 1:]] = np.nan
    trend = _median(moves / gaps[1:]) * (np.isfinite(moves).sum(axis=1) >= _FEWEST_MOVES_FOR_STEPS)
    surprises = (moves - trend[:, None] * gaps[1:]) / np.sqrt(gaps[1:])
    steps = _steps(np.abs(surprises), least, accepted)
    later_steps = np.where(steps, moves, 0)[:, ::-1].cumsum(axis=1)[:, ::-1]
    steady = series + np.pad(later_steps, ((0, 0), (0, 1)))
    counted = np.isfinite(moves) & ~steps
    trend = np.where(np.abs(trend) > 0.5 * _rms(np.where(counted, surprises, np.nan)), trend, 0)
    courses = [_smooth(steady, trend, gaps, counted, weight) for weight in _SMOOTHINGS]
    levels, errors, worst = map(np.array, zip(*courses, strict=True))
    best, lines = errors.argmin(axis=0), np.arange(len(series))
    return Course(levels[best, lines], trend, errors[best, lines], worst[best, lines], steady)


def _steps(sizes: Floats, least: Floats, accepted: Collection[int]) -> NDArray[np.bool_]:
    """Moves into runs that a person accepted, and one more move that dwarfs all the others."""
    steps = np.zeros(sizes.shape, bool)
    if not sizes.shape[1]:
        return steps
    into_accepted = [position - 1 for position in accepted if position]
    usual = sizes.copy()
    usual[:, into_accepted] = np.nan
    limit = np.maximum(least, _STEP_SIGMAS / 2 * _rms(usual))
    steps[:, into_accepted] = sizes[:, into_accepted] > limit[:, None]
    rest, lines = np.where(steps, np.nan, sizes), np.arange(len(sizes))
    largest = np.nan_to_num(rest).argmax(axis=1)
    size = rest[lines, largest]
    rest[lines, largest] = np.nan
    enough = np.isfinite(rest).sum(axis=1) >= _FEWEST_MOVES_FOR_STEPS
    steps[lines, largest] |= enough & (size > np.maximum(least, _STEP_SIGMAS * _rms(rest)))
    return steps


def _smooth(
    series: Floats, trend: Floats, gaps: Floats, counted: NDArray[np.bool_], weight: float
) -> tuple[Floats, Floats, Floats]:
    level, errors = series[:, 0], np.full(counted.shape, np.nan)
    for at in range(1, series.shape[1]):
        expected, value = level + trend * gaps[at], series[:, at]
        errors[:, at - 1] = (value - expected) / np.sqrt(gaps[at])
        moved = np.where(np.isnan(value), level, expected + weight * (value - expected))
        level = np.where(np.isnan(level), value, moved)
    errors[~counted] = np.nan
    return level, _rms(errors), np.abs(np.nan_to_num(errors)).max(axis=1, initial=0)


def weekday_effects(series: Floats, weekdays: Sequence[int]) -> list[float]:
    """How far each day of the week is from the rest, if that explains most of one series' moves."""
    known = ~np.isnan(series)
    values, days = series[known], np.array(weekdays)[known]
    best, effects = np.sqrt(np.square(np.diff(values)).sum() / max(1, len(values) - 1)), []
    for groups in (np.arange(7) // 5, np.arange(7)):
        seen = np.unique(groups[days])
        spare = len(values) - len(seen) - 1
        if len(seen) < 2 or spare < 5:
            continue
        design = np.column_stack([groups[days][:, None] == seen, np.arange(len(values))])
        fitted = np.linalg.lstsq(design.astype(float), values)[0]
        # The fewer runs there are to spare, the better the fit must be.
        error = np.sqrt(np.square(values - design @ fitted).sum() / spare) * (2 + 8 / spare)
        if error < best:
            by_group = dict(zip(seen.tolist(), fitted[:-1] - np.median(fitted[:-1]), strict=True))
            best, effects = error, [float(by_group.get(group, 0)) for group in groups.tolist()]
    return effects


def slow_decline(series: Floats, least: float) -> tuple[float, float] | None:
    """Where one series' decline would have gone too far, and where it began.

    Each run of a slow leak is close to the run before, so it is held against earlier ones.
    """
    values = series[~np.isnan(series)]
    found = []
    for length in range(3, min(12, len(values) - 3)):
        earlier, moves = values[:-length], np.diff(values[-length - 1 :])
        if np.mean(moves < 0) < 0.7 or moves.sum() > -0.4 * least:
            continue
        slope = float(np.median(np.diff(earlier)))
        wobble = np.std(
            earlier - np.polyval(np.polyfit(range(len(earlier)), earlier, 1), range(len(earlier)))
        )
        drawdown = (np.maximum.accumulate(earlier) - earlier).max()
        wander = np.sqrt(np.square(np.diff(earlier)).mean() * (length + 1))
        allowed = max(least, 4 * wobble, 2 * wander, 1.5 * drawdown, -2 * slope * (length + 1))
        start = float(np.median(earlier[-3:]))
        found.append((float(start - allowed), start))
    floor, start = max(found, default=(np.inf, 0))
    # A good run that is well below it already shows that the decline was accepted.
    return (min(floor, float(values[-1])), start) if floor < values[-1] + 0.15 * least else None


def filled_forward(series: Floats) -> Floats:
    positions = np.where(np.isnan(series), 0, np.arange(series.shape[1]))
    return np.take_along_axis(series, np.maximum.accumulate(positions, axis=1), axis=1)


def _rms(values: Floats) -> Floats:
    count = np.maximum(1, np.isfinite(values).sum(axis=1))
    result: Floats = np.sqrt(np.square(np.nan_to_num(values)).sum(axis=1) / count)
    return result


def _median(values: Floats) -> Floats:
    if not values.shape[1]:
        return np.zeros(len(values))
    ordered, count = np.sort(values, axis=1), np.isfinite(values).sum(axis=1)
    middles = np.stack([np.maximum(0, count - 1) // 2, count // 2], axis=1)
    result: Floats = np.nan_to_num(np.take_along_axis(ordered, middles, axis=1).mean(axis=1))
    return result
