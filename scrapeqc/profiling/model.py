"""The profile: all that is kept of a run for training and judging."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal

import msgspec

from scrapeqc.stored import Stored

if TYPE_CHECKING:
    import pandas


class FieldProfile(msgspec.Struct, omit_defaults=True):
    filled: int
    distinct: int
    # Filled values by type. Inside a list, a record can have several.
    types: dict[str, int]
    average: float | None = None
    # The standard deviation of what `average` is the mean of.
    spread: float = 0.0
    table: str | None = None

    @property
    def type(self) -> str | None:
        return max(self.types, key=self.types.__getitem__, default=None)

    @property
    def values(self) -> int:
        return sum(self.types.values())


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
    table_rows: dict[str, int] = {}
    fields: dict[str, FieldProfile]
    damage: list[Damage] = []
    notes: list[str] = []

    @property
    def metrics(self) -> dict[str, float]:
        """Every metric that has a value, by name."""
        metrics = {"duration": self.duration, "emits": self.emits, "rows": self.rows}
        metrics["row_size"] = self.row_size
        metrics |= {f"{table}/rows": rows for table, rows in self.table_rows.items()}
        for name, field in self.fields.items():
            metrics[f"{name}_cnt"] = field.filled
            metrics[f"{name}_dist"] = field.distinct
            metrics[f"{name}_avg"] = field.average
        return {name: value for name, value in metrics.items() if value is not None}

    def rows_of(self, table: str | None) -> int:
        """The records of a named table, or of the table that has no name."""
        if table is None:
            return self.rows - sum(self.table_rows.values())
        return self.table_rows.get(table, 0)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each field."""
        import pandas

        rows = [(n, f.type, f.filled, f.distinct, f.average) for n, f in self.fields.items()]
        return pandas.DataFrame(rows, columns=["field", "type", "cnt", "dist", "avg"])
