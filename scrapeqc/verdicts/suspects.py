"""Finds runs among the good ones that stand far out from all the others."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from scrapeqc.verdicts.observing import Observation, Observations
from scrapeqc.verdicts.signals import SIGNALS, Scale

_MARGIN = 2.0
_FEWEST_RECORDS = 5
_LEVELS = ("rows", "cnt", "dist", "mean", "length", "true")


def stand_out(observed: Sequence[Observations], margin: float = _MARGIN) -> dict[int, set[str]]:
    """For each such run, the metrics that moved far more into it than between other runs.

    The move out of a broken run is as large as the move in, so that one is not held against it.
    """
    latest = {metric: seen for run in observed for metric, seen in run.items()}
    metrics = [
        metric
        for metric, seen in latest.items()
        if seen.signal in _LEVELS or SIGNALS[seen.signal].scale is Scale.RARITY
    ]
    moves = np.array([_moves([run.get(metric) for run in observed]) for metric in metrics])
    least = np.array([_least(latest[metric]) for metric in metrics])
    largest = np.nan_to_num(moves).max(axis=1)
    into = (np.nan_to_num(moves) >= 0.5 * largest[:, None]).argmax(axis=1)
    beyond = np.arange(len(observed)) - into[:, None]
    others = np.where((beyond == 0) | (beyond == 1), np.nan, moves)
    limit = margin * np.maximum(least, 2.5 * np.nan_to_num(others).max(axis=1))
    found = defaultdict(set)
    for line in np.flatnonzero((largest > limit) & (np.isfinite(others).sum(axis=1) >= 2)):
        found[int(into[line])].add(metrics[line])
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def _least(seen: Observation) -> float:
    signal = SIGNALS[seen.signal]
    return max(signal.fall or signal.rise, _FEWEST_RECORDS / max(1, seen.count) / _MARGIN)


def _moves(series: Sequence[Observation | None]) -> list[float]:
    moves, before = [], None
    for seen in series:
        if seen is None:
            moves.append(np.nan)
        elif seen.signal not in _LEVELS:
            moves.append(seen.value / 100)
        else:
            moves.append(np.nan if before is None else _move(before, seen))
            before = seen
    return moves


def _move(before: Observation, after: Observation) -> float:
    if after.signal == "cnt":
        return abs(after.value / max(1, after.count) - before.value / max(1, before.count))
    whole = 1 if after.signal == "true" else max(abs(after.value), abs(before.value))
    return abs(after.value / whole - before.value / whole) if whole else 0.0
