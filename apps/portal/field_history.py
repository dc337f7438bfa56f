"""A robot's fields over its runs: how full each was, and when it came, went or changed type."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from django.utils.safestring import SafeString, mark_safe

from apps.qc.summaries import Fields
from apps.runs.models import Run
from scrapeqc.wording import listed, percent

SHADES = 5
FULL = 0.97  # the darkest shade is for this and more, so that a small loss shows
ABSENT = -1.0
# A fill rate that moved less than this is steady, and keeps the field in its place in the record.
STEADY = 0.1
NAMES_LISTED = 6


class Change(NamedTuple):
    run: Run
    kind: str
    fields: str


class HeatRow(NamedTuple):
    name: str
    cells: SafeString
    latest: str


class HeatMap:
    """The runs are oldest first. The fields whose fill rate moved most lead."""

    def __init__(self, runs: Sequence[Run], fields: Mapping[int, Fields]) -> None:
        self.runs = [run for run in runs if run.pk in fields]
        columns = [fields[run.pk] for run in self.runs]
        names = list(dict.fromkeys(chain.from_iterable(c.names for c in reversed(columns))))
        self._lines = {name: line for line, name in enumerate(names)}
        self._rates = np.full((len(names), len(columns)), ABSENT)
        for at, column in enumerate(columns):
            self._rates[list(map(self._lines.__getitem__, column.names)), at] = column.fill_rates
        moved = np.ptp(self._rates.clip(0), axis=1) if names else np.zeros(0)
        moved[moved < STEADY] = 0
        self.names = [names[line] for line in np.argsort(-moved.round(1), kind="stable")]

    def rows(self, names: Sequence[str]) -> list[HeatRow]:
        rows = []
        for name in names:
            rates = self._rates[self._lines[name]].tolist()
            # A template would take ten times as long. The cells hold nothing but numbers.
            cells = mark_safe("".join(map(_cell, rates, _drops(rates))))
            rows.append(HeatRow(name, cells, _words(rates[-1])))
        return rows


def changes(runs: Sequence[Run], fields: Mapping[int, Fields], term: str = "") -> list[Change]:
    """Newest first. A run with no field at all says nothing about any one of them."""
    telling = [(run, fields[run.pk]) for run in runs if run.pk in fields and fields[run.pk].names]
    found: list[Change] = []
    last_types: dict[str, str] = {}
    for (_, old), (run, new) in pairwise(telling):
        if (old.names, old.types) == (new.names, new.types):
            continue
        before, now = (dict(zip(each.names, each.types, strict=True)) for each in (old, new))
        last_types |= {name: kind for name, kind in before.items() if kind}
        kinds = {
            "Changed type": [
                f"{name} ({last_types[name]} to {kind})"
                for name, kind in now.items()
                if kind and last_types.get(name, kind) != kind
            ],
            "Came": [name for name in now if name not in before],
            "Went": [name for name in before if name not in now],
        }
        for kind, names in kinds.items():
            if matching := [name for name in names if term in name.lower()]:
                found.append(Change(run, kind, listed(matching, NAMES_LISTED)))
    return found[::-1]


def _words(rate: float) -> str:
    return "absent" if rate == ABSENT else percent(rate)


def _drops(rates: Sequence[float]) -> list[bool]:
    """Whether each rate is well under the median of those before it."""
    return [
        at > 0 and rate != ABSENT and round(median(rates[:at]) - rate, 6) >= STEADY
        for at, rate in enumerate(rates)
    ]


def _cell(rate: float, dropped: bool) -> str:
    level = SHADES if rate >= FULL else math.ceil(rate * (SHADES - 1))
    shade = "absent" if rate == ABSENT else f"fill-{level}"
    words = _words(rate)
    if dropped:
        shade, words = "dropped", f"dropped to {words}"
    return f'<td class="{shade}" title="{words}"><span class="unseen">{words}</span></td>'
