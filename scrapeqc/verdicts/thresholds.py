"""A robot's thresholds: what was learned, and what people typed over it."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, Self

import msgspec

from scrapeqc.stored import Stored
from scrapeqc.verdicts.bands import Band, Occasion
from scrapeqc.verdicts.memory import Memory
from scrapeqc.verdicts.signals import Scale
from scrapeqc.wording import counted, format_number, percent

if TYPE_CHECKING:
    import pandas

TRAINING_RUNS = 30
# However long a robot was silent, its next run is still judged.
_LONGEST_GAP = 10


class Edit(msgspec.Struct, omit_defaults=True):
    min: float | None = None
    max: float | None = None
    ignore: bool = False


class Bound(msgspec.Struct):
    min: float | None
    max: float | None
    field: str | None
    ignore: bool
    about: str
    source: str
    # False for the four global metrics and for _cnt, _dist and _avg.
    evidence: bool
    unit: str


class Suspect(msgspec.Struct):
    """A run that was given as good, but looks broken."""

    position: int
    message: str
    # The latest run cannot be left out, since it may be the new normal.
    left_out: bool


class Thresholds(Stored, kw_only=True):
    version: Literal[1] = 1
    runs: int
    # Seconds between runs, or 0 where their times are unknown.
    usual_gap: float
    # By table; the table with no name is "".
    identities: dict[str, list[str]]
    suspects: list[Suspect] = []
    edits: dict[str, Edit] = {}
    ignored_fields: list[str] = []
    bands: dict[str, Band]
    memory: Memory
    # While one run alone shows a change, a run that is like those before it is good too.
    before_latest: "Thresholds | None" = None

    @property
    def identity(self) -> list[str]:
        return [field for fields in self.identities.values() for field in fields]

    def with_edits(self, edits: Mapping[str, Edit], ignored_fields: Iterable[str] = ()) -> Self:
        ignored = list(ignored_fields)
        before = self.before_latest and self.before_latest.with_edits(edits, ignored)
        return msgspec.structs.replace(
            self, edits=dict(edits), ignored_fields=ignored, before_latest=before
        )

    def occasion(self, finished_at: datetime | None) -> Occasion:
        last = self.memory.finished_at
        if not (finished_at and last and self.usual_gap):
            return Occasion()
        gap = abs((finished_at - last).total_seconds()) / self.usual_gap
        return Occasion(min(max(1, gap), _LONGEST_GAP), finished_at.weekday())

    def limits(
        self, metric: str, count: int, occasion: Occasion, spread: float = 0
    ) -> tuple[float | None, float | None]:
        band, edit = self.bands.get(metric), self.edits.get(metric) or Edit()
        low, high = band.limits(count, occasion, spread) if band else (None, None)
        return low if edit.min is None else edit.min, high if edit.max is None else edit.max

    def ignores(self, metric: str, field: str | None) -> bool:
        return field in self.ignored_fields or (metric in self.edits and self.edits[metric].ignore)

    def bounds(self) -> dict[str, Bound]:
        """The bounds for a next run of the expected size, at the expected time."""
        last = self.memory.finished_at
        occasion = self.occasion(last and last + timedelta(seconds=self.usual_gap))
        return {
            metric: Bound(
                *self.limits(metric, band.count, occasion),
                band.field,
                self.ignores(metric, band.field),
                band.meaning.about,
                _source(band, occasion),
                not band.meaning.core,
                band.meaning.unit,
            )
            for metric, band in self.bands.items()
        }

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each metric."""
        import pandas

        rows = [(name, *msgspec.structs.astuple(bound)) for name, bound in self.bounds().items()]
        return pandas.DataFrame(rows, columns=["metric", *Bound.__struct_fields__])


def _source(band: Band, occasion: Occasion) -> str:
    runs = counted(band.runs, "good run")
    if band.meaning.scale is Scale.RARITY:
        return f"at most {percent(band.centre)} in {runs}, plus a margin"
    usual = format_number(float(f"{band.usual(band.count, occasion):.4g}"))
    reasons = [
        "widened for how much it moved" if band.width > min(band.fall, band.rise) else "steady",
        band.trend and f"{'rising' if band.trend > 0 else 'falling'}",
        band.weekdays and "by day of the week",
        band.floor and "min held against a slow decline",
    ]
    return f"about {usual}{band.meaning.unit} in {runs}; {', '.join(str(r) for r in reasons if r)}"
