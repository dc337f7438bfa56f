"""A run's fields as its page shows them: fill, commonest values and a histogram."""

from typing import NamedTuple

import numpy as np

import scrapeqc
from scrapeqc.profiling.model import FieldProfile
from scrapeqc.profiling.sample import Sample
from scrapeqc.reading.cells import Kind
from scrapeqc.wording import format_number, percent

BARS = 20
COMMONEST = 4


class Bar(NamedTuple):
    x: str
    width: str
    height: int
    words: str


class Histogram(NamedTuple):
    bars: list[Bar]
    low: float
    high: float
    of: str


class FieldFigures(NamedTuple):
    name: str
    field: FieldProfile
    fill: str
    fill_width: str
    types: list[tuple[str, str]]
    common: list[tuple[str, str]]
    histogram: Histogram | None
    from_sample: bool


def figures(profile: scrapeqc.Profile, name: str) -> FieldFigures:
    field = profile.fields[name]
    table = profile.table(field.table)
    assert table is not None
    rate = field.filled / (table.rows or 1)
    types = sorted(field.types.items(), key=lambda item: -item[1])
    common = sorted(field.common.items(), key=lambda item: -item[1])[:COMMONEST]
    return FieldFigures(
        name=name,
        field=field,
        fill=percent(rate),
        fill_width=f"{100 * rate:.1f}",
        types=[(kind, percent(count / field.values)) for kind, count in types],
        common=[(value, percent(n / field.sampled)) for value, n in common if n > 1],
        histogram=_histogram(table.sample, name, field),
        from_sample=table.sample.records < table.rows,
    )


def _histogram(sample: Sample, name: str, field: FieldProfile) -> Histogram | None:
    line = sample.lines.get(name)
    if line is None or field.type in (None, "boolean"):
        return None
    sizes = sample.sizes[line][sample.kinds[line] == Kind[str(field.type).upper()]]
    sizes = sizes[np.isfinite(sizes)].astype(np.float64)
    if not len(sizes):
        return None
    low, high = float(sizes.min()), float(sizes.max())
    # Whole numbers get whole bars, or some would hold more possible values than others.
    whole = bool((sizes == sizes.round()).all()) or low == high
    width = float(np.ceil((high - low + 1) / BARS)) if whole else (high - low) / BARS
    counts = np.bincount(((sizes - low) // width).astype(int).clip(0, BARS - 1)).tolist()
    step, bars = 100 / len(counts), []
    for at, count in enumerate(counts):
        ends = (low + at * width, min(high, low + (at + 1) * width - whole))
        words = f"{' to '.join(dict.fromkeys(map(format_number, ends)))}: {count:,}"
        if count:
            height = max(2, round(40 * count / max(counts)))
            bars.append(Bar(f"{at * step:.2f}", f"{step - 0.8:.2f}", height, words))
    return Histogram(bars, low, high, "value" if field.type == "number" else "length")
