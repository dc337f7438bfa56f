"""A robot's thresholds: what was learned, and what people typed over it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, Self

import msgspec

from scrapeqc.stored import Stored
from scrapeqc.verdicts.bands import Band

if TYPE_CHECKING:
    import pandas

TRAINING_RUNS = 30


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


class Thresholds(Stored, kw_only=True):
    version: Literal[1] = 1
    runs: int
    bands: dict[str, Band]
    edits: dict[str, Edit] = {}
    ignored_fields: list[str] = []

    def with_edits(self, edits: Mapping[str, Edit], ignored_fields: Iterable[str] = ()) -> Self:
        return msgspec.structs.replace(self, edits=dict(edits), ignored_fields=list(ignored_fields))

    def bounds(self) -> dict[str, Bound]:
        """The bounds for a next run of the expected size."""
        return {metric: self.bound(metric, band.rows) for metric, band in self.bands.items()}

    def bound(self, metric: str, rows: float) -> Bound:
        band, edit = self.bands[metric], self.edits.get(metric, Edit())
        low, high = band.limits(rows)
        return Bound(
            low if edit.min is None else edit.min,
            high if edit.max is None else edit.max,
            band.field,
            edit.ignore or band.field in self.ignored_fields,
            band.about,
        )

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each metric."""
        import pandas

        rows = [(name, *msgspec.structs.astuple(bound)) for name, bound in self.bounds().items()]
        return pandas.DataFrame(rows, columns=["metric", *Bound.__struct_fields__])
