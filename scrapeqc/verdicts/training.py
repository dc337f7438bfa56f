"""Learns a band for every metric from the profiles of good runs."""

import itertools
import math
from collections.abc import Iterable
from statistics import fmean

from scrapeqc.errors import InputError
from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.bands import Band, Measure
from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Thresholds

_LEAST_CHANGE = 0.1


def train(profiles: Iterable[Profile]) -> Thresholds:
    """Thresholds from good runs, oldest first."""
    runs = list(profiles)[-TRAINING_RUNS:]
    if not runs:
        raise InputError("training needs at least one good run")
    history = [run.metrics for run in runs]
    bands = {}
    for name in (
        "duration",
        "emits",
        "rows",
        "row_size",
        *(f"{t}/rows" for t in runs[-1].table_rows),
    ):
        if sizes := [math.log1p(metrics[name]) for metrics in history if name in metrics]:
            least = 0.7 if name == "duration" else _LEAST_CHANGE
            bands[name] = _band("size", None, None, sizes, least, 0, runs[-1].rows)
    for name, last in runs[-1].fields.items():
        seen = [(r.fields[name], r.rows_of(last.table)) for r in runs if name in r.fields]
        rows = seen[-1][1]
        if not rows:
            continue
        fills = [math.asin(math.sqrt(field.filled / size)) for field, size in seen if size]
        bands[f"{name}_cnt"] = _band("cnt", name, last.table, fills, _LEAST_CHANGE, 0.3, rows)
        growth = min(1, last.distinct / rows)
        logs = [math.log1p(field.distinct) - growth * math.log1p(size) for field, size in seen]
        band = _band("dist", name, last.table, logs, _LEAST_CHANGE, 0.3, rows)
        band.growth = growth
        bands[f"{name}_dist"] = band
        if last.average is not None:
            means = [field.average for field, _ in seen if field.average is not None]
            least = _LEAST_CHANGE * abs(last.average)
            noise = 0.3 * last.spread * math.sqrt(rows / last.filled)
            bands[f"{name}_avg"] = _band("avg", name, last.table, means, least, noise, rows)
    return Thresholds(runs=len(runs), bands=bands)


def _band(
    measure: Measure,
    field: str | None,
    table: str | None,
    series: list[float],
    least: float,
    noise: float,
    rows: int,
) -> Band:
    """The width comes from successive differences, so that a trend does not widen it much."""
    steps = [min(abs(after - before), 1e150) for before, after in itertools.pairwise(series)]
    step = math.sqrt(fmean(step**2 for step in steps)) if steps else 0.0
    return Band(measure, field, table, series[-1], step, least * (1 + 2 / len(series)), noise, rows)
