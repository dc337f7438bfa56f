"""Learns thresholds from the profiles of good runs."""

import itertools
import operator
from collections.abc import Collection, Iterable, Sequence
from statistics import median

import numpy as np

from scrapeqc.errors import InputError
from scrapeqc.profiling.model import Profile, TableProfile
from scrapeqc.verdicts.fitting import History, fit_bands
from scrapeqc.verdicts.judging import judge
from scrapeqc.verdicts.memory import Memory
from scrapeqc.verdicts.observing import (
    Comparison,
    Identities,
    Observations,
    compare,
    observe,
    successions,
)
from scrapeqc.verdicts.pairs import find_identity, pair_up
from scrapeqc.verdicts.suspects import stand_out
from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Suspect, Thresholds

_FEWEST_RUNS_TO_SUSPECT = 5


def train(profiles: Iterable[Profile], accepted: Collection[int] = ()) -> Thresholds:
    """Thresholds from good runs, oldest first unless each has its `finished_at`.

    `accepted` holds the positions of runs that a person vouched for as the new normal.
    """
    return Trainer().train(profiles, accepted)


class Trainer:
    """Trains on one history as it grows, and repeats little of the work."""

    def __init__(self) -> None:
        self._last: _Course | None = None

    def train(self, profiles: Iterable[Profile], accepted: Collection[int]) -> Thresholds:
        self._last = _Course(_latest(profiles), accepted, self._last)
        return _learn(self._last, accepted)


def _latest(profiles: Iterable[Profile]) -> dict[int, Profile]:
    """The runs to learn from by their positions, oldest first."""
    given = list(enumerate(profiles))
    times = {position: run.finished_at for position, run in given if run.finished_at}
    if len(times) == len(given):
        given.sort(key=lambda item: times[item[0]])
    if not given:
        raise InputError("training needs at least one good run")
    return dict(given[-TRAINING_RUNS:])


def _learn(course: "_Course", accepted: Collection[int]) -> Thresholds:
    given = list(course.runs.items())
    suspects = []
    if len(given) >= _FEWEST_RUNS_TO_SUSPECT:
        for position in course.one_offs():
            others = {at: run for at, run in course.runs.items() if at != position}
            if suspect := course.suspect(position, others):
                suspects.append(suspect)
                course = _Course(others, accepted, course)
    thresholds = course.thresholds(len(course.runs))
    if len(given) >= _FEWEST_RUNS_TO_SUSPECT and given[-1][0] not in accepted:
        position, latest = given[-1]
        if position == course.only_empty_run() or len(course.runs) - 1 in stand_out(
            course.observed
        ):
            before = course.thresholds(len(course.runs) - 1)
            if findings := judge(latest, before).findings:
                thresholds.before_latest = before
                suspects.append(Suspect(position, findings[0].message, left_out=False))
    thresholds.suspects = suspects
    return thresholds


class _Comparisons:
    """Compares any two tables once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int, tuple[str, ...]], Comparison | None] = {}
        # Tables are known by their ids, which stay theirs only while they live.
        self._kept: list[TableProfile] = []

    def of(
        self, profile: Profile, memory: Memory, identities: Identities
    ) -> dict[str | None, Comparison]:
        found = {}
        for before, table, identity in successions(profile, memory, identities):
            key = id(before), id(table), tuple(identity)
            if key not in self._known:
                pair = pair_up(before.sample, table.sample, identity)
                self._known[key] = compare(pair, table.name, profile) if pair else None
                self._kept += before, table
            if comparison := self._known[key]:
                found[table.name] = comparison
        return found


class _Course:
    """Runs by their positions, each observed beside those before it.

    It takes over from an `earlier` course whatever holds for both.
    """

    def __init__(
        self, runs: dict[int, Profile], accepted: Collection[int], earlier: "_Course | None"
    ) -> None:
        self.runs = runs
        self._profiles = list(runs.values())
        self._accepted = [at for at, position in enumerate(runs) if position in accepted]
        self._identities = _identities(self._profiles)
        self._comparisons: _Comparisons = earlier._comparisons if earlier else _Comparisons()
        self._memories = [Memory()]
        self.observed: list[Observations] = []
        if earlier and earlier._identities == self._identities:
            # What is seen in a run depends only on the runs before it.
            same = map(operator.is_, self._profiles, earlier._profiles)
            shared = sum(itertools.takewhile(bool, same))
            self._memories = earlier._memories[: shared + 1]
            self.observed = earlier.observed[:shared]
        for profile in self._profiles[len(self.observed) :]:
            self.observed.append(self._observe(profile, self._memories[-1]))
            self._memories.append(self._memories[-1].including(profile))

    def _observe(self, profile: Profile, memory: Memory) -> Observations:
        return observe(profile, memory, self._comparisons.of(profile, memory, self._identities))

    def thresholds(self, runs: int) -> Thresholds:
        """From the first so many runs."""
        times = [profile.finished_at for profile in self._profiles[:runs] if profile.finished_at]
        seconds = [(b - a).total_seconds() for a, b in itertools.pairwise(times)]
        usual_gap = median(seconds) if len(times) == runs > 1 else 0
        gaps = (
            np.maximum(1, np.array([0, *seconds]) / usual_gap) if usual_gap > 0 else np.ones(runs)
        )
        weekdays = [time.weekday() for time in times] if usual_gap > 0 else None
        accepted = [at for at in self._accepted if at < runs]
        return Thresholds(
            runs=runs,
            bands=fit_bands(History(self.observed[:runs], gaps, weekdays, accepted)),
            memory=self._memories[runs],
            identities=dict(self._identities),
            usual_gap=max(0, usual_gap),
        )

    def only_empty_run(self) -> int | None:
        """The position of the run with no records, if all the others have some."""
        empty = [position for position, run in self.runs.items() if not run.rows]
        return empty[0] if len(empty) == 1 else None

    def one_offs(self) -> list[int]:
        """The positions of runs that stand out, where the run after is as if they never were."""
        first = next(iter(self.runs))
        # The first run has none before it to stand out from.
        found = [first] if first == self.only_empty_run() and 0 not in self._accepted else []
        for at, metrics in stand_out(self.observed).items():
            if at not in self._accepted and at + 1 < len(self._profiles):
                after = self._observe(self._profiles[at + 1], self._memories[at])
                skipping = [*self.observed[:at], after, *self.observed[at + 2 :]]
                if metrics.isdisjoint(stand_out(skipping, margin=1).get(at, ())):
                    found.append(list(self.runs)[at])
        return list(dict.fromkeys(found))[: max(1, len(self._profiles) // 10)]

    def suspect(self, position: int, others: dict[int, Profile]) -> Suspect | None:
        earlier = list(self.runs).index(position)
        neighbours = (
            self.thresholds(earlier)
            if earlier >= 3
            else _Course(others, (), self).thresholds(len(others))
        )
        findings = judge(self.runs[position], neighbours).findings
        return Suspect(position, findings[0].message, left_out=True) if findings else None


def _identities(profiles: Sequence[Profile]) -> Identities:
    identities = {}
    for table in profiles[-1].tables:
        samples = [own.sample for profile in profiles if (own := profile.table(table.name))]
        identities[table.name or ""] = table.identity or find_identity(samples)
    return identities
