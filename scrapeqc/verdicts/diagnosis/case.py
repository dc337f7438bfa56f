"""What a diagnosis works from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.bands import Band
from scrapeqc.verdicts.memory import Memory
from scrapeqc.verdicts.observing import Observation
from scrapeqc.verdicts.pairs import Pair
from scrapeqc.verdicts.results import Check, Finding
from scrapeqc.wording import percent


class Case(NamedTuple):
    profile: Profile
    memory: Memory
    pairs: Mapping[str | None, Pair]


@dataclass(frozen=True)
class Failure:
    """A metric outside the bounds that were learned for it."""

    check: Check
    seen: Observation
    band: Band
    usual: float

    @property
    def fell(self) -> bool:
        return self.seen.value < self.usual

    @property
    def share(self) -> float:
        return self.seen.value / 100

    @property
    def usually(self) -> str:
        """For a rarity."""
        return f"usually at most {percent(self.usual / 100)}" if self.usual else "usually in none"


class Symptoms(dict[str, Failure]):
    """The failures of one field or one table, by signal."""

    def __init__(self, failures: Iterable[Failure]) -> None:
        self.failures = list(failures)
        worst_last = sorted(self.failures, key=lambda f: abs(f.seen.value - f.usual))
        super().__init__({failure.seen.signal: failure for failure in worst_last})

    @property
    def metrics(self) -> list[str]:
        return [failure.check.metric for failure in self.failures]

    def first(self, *signals: str) -> Failure | None:
        return next((self[signal] for signal in signals if signal in self), None)


def absorb(finding: Finding, metrics: Iterable[str]) -> None:
    finding.metrics = list(dict.fromkeys([*finding.metrics, *metrics]))


def records(share: float) -> str:
    return "every record" if share >= 1 else f"{percent(share)} of records"
