"""Learns thresholds from the profiles of good runs."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from statistics import median

import numpy as np

from scrapeqc.errors import InputError
from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.fitting import History, fit_bands
from scrapeqc.verdicts.judging import judge
from scrapeqc.verdicts.memory import Memory
from scrapeqc.verdicts.observing import Identities, Observations, observe, pairs_of
from scrapeqc.verdicts.pairs import find_identity
from scrapeqc.verdicts.suspects import stand_out
from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Suspect, Thresholds

_FEWEST_RUNS_TO_SUSPECT = 5


def train(profiles: Iterable[Profile], accepted: Collection[int] = ()) -> Thresholds:
    """Thresholds from good runs, oldest first unless each has its `finished_at`.

    `accepted` holds the positions of runs that a person vouched for as the new normal.
    """
    given = list(enumerate(profiles))
    times = {position: run.finished_at for position, run in given if run.finished_at}
    if len(times) == len(given):
        given.sort(key=lambda item: times[item[0]])
    given = given[-TRAINING_RUNS:]
    if not given:
        raise InputError("training needs at least one good run")
    course = _Course(dict(given), accepted)
    suspects = []
    if len(given) >= _FEWEST_RUNS_TO_SUSPECT:
        for position in course.one_offs():
            others = {at: run for at, run in course.runs.items() if at != position}
            if suspect := course.suspect(position, others):
                suspects.append(suspect)
                course = _Course(others, accepted)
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


class _Course:
    """Runs by their positions, each observed beside those before it."""

    def __init__(self, runs: dict[int, Profile], accepted: Collection[int]) -> None:
        self.runs = runs
        self._profiles = list(runs.values())
        self._accepted = [at for at, position in enumerate(runs) if position in accepted]
        self._identities = _identities(self._profiles)
        self._memories = list(
            itertools.accumulate(self._profiles, Memory.including, initial=Memory())
        )
        self.observed = list(map(self._observe, self._profiles, self._memories))

    def _observe(self, profile: Profile, memory: Memory) -> Observations:
        return observe(profile, memory, pairs_of(profile, memory, self._identities))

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
            else _Course(others, ()).thresholds(len(others))
        )
        findings = judge(self.runs[position], neighbours).findings
        return Suspect(position, findings[0].message, left_out=True) if findings else None


def _identities(profiles: Sequence[Profile]) -> Identities:
    identities = {}
    for table in profiles[-1].tables:
        samples = [own.sample for profile in profiles if (own := profile.table(table.name))]
        identities[table.name or ""] = table.identity or find_identity(samples)
    return identities
