"""The profile: all that is kept of a run for training and judging."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import msgspec

from scrapeqc.profiling.sample import Sample
from scrapeqc.stored import Stored

if TYPE_CHECKING:
    import pandas


QUANTILES = (2, 10, 25, 50, 75, 90, 98)


class FieldProfile(msgspec.Struct, omit_defaults=True, dict=True):
    filled: int
    distinct: int
    # Filled values by type. Inside a list, a record can have several.
    types: dict[str, int]
    average: float | None = None
    # The standard deviation of what `average` is the mean of.
    spread: float = 0.0
    table: str | None = None
    # The rest describes the filled values of the sampled records.
    sampled: int = 0
    common: dict[str, int] = {}
    # Of what `average` is the mean of, at each of QUANTILES.
    quantiles: list[float] = []
    traits: dict[str, int] = {}

    @cached_property
    def type(self) -> str | None:
        return max(self.types, key=self.types.__getitem__, default=None)

    @property
    def values(self) -> int:
        return sum(self.types.values())


class TableProfile(msgspec.Struct):
    name: str | None
    rows: int
    # Records that equal an earlier one in every field.
    repeated: int
    sample: Sample
    # Each file's name with its number of records, in order.
    files: list[tuple[str, int]]
    # As the caller gave it, if the table has those fields.
    identity: list[str]


def table_named(tables: Iterable[TableProfile], name: str | None) -> TableProfile | None:
    return next((table for table in tables if table.name == name), None)


class Damage(msgspec.Struct):
    records: int
    message: str


class Profile(Stored, kw_only=True, dict=True):
    version: Literal[1] = 1
    finished_at: datetime | None = None
    duration: float | None = None
    emits: int | None = None
    rows: int
    row_size: float | None
    tables: list[TableProfile]
    fields: dict[str, FieldProfile]
    damage: list[Damage] = []
    notes: list[str] = []

    @property
    def metrics(self) -> dict[str, float]:
        """Every metric that has a value, by name."""
        metrics = {"duration": self.duration, "emits": self.emits, "rows": self.rows}
        metrics["row_size"] = self.row_size
        metrics |= {f"{table.name}/rows": table.rows for table in self.tables if table.name}
        for name, field in self.fields.items():
            metrics[f"{name}_cnt"] = field.filled
            metrics[f"{name}_dist"] = field.distinct
            metrics[f"{name}_avg"] = field.average
        return {name: value for name, value in metrics.items() if value is not None}

    def table(self, name: str | None) -> TableProfile | None:
        return table_named(self.tables, name)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each field."""
        import pandas

        rows = [(n, f.type, f.filled, f.distinct, f.average) for n, f in self.fields.items()]
        return pandas.DataFrame(rows, columns=["field", "type", "cnt", "dist", "avg"])
