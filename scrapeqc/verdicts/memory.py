"""What good runs leave behind for the next run to be compared with."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from scrapeqc.profiling.model import FieldProfile, Profile, TableProfile, table_named

_MOST_CATEGORIES = 8
_LASTING = 10
_MOST_VALUES_KNOWN = 200


class FieldMemory(msgspec.Struct):
    # From the latest run in which the field was filled.
    last: FieldProfile
    runs: int = 0
    # The highest share that each common value has had, and the range of each trait's share.
    values: dict[str, float] = {}
    traits: dict[str, tuple[float, float]] = {}
    # The last run's common values: for how many runs in a row, and their lowest share in those.
    streaks: dict[str, tuple[int, float]] = {}

    def including(self, field: FieldProfile) -> "FieldMemory":
        if not field.sampled:
            return self
        values, streaks = dict(self.values), {}
        for label, count in field.common.items():
            share, (runs, lowest) = count / field.sampled, self.streaks.get(label, (0, 1.0))
            streaks[label] = runs + 1, min(lowest, share)
            if count > 1:
                values[label] = max(share, values.pop(label, 0))
        traits, unseen = {}, (0.0 if self.runs else 1.0, 0.0)
        for trait in self.traits | field.traits:
            share = field.traits.get(trait, 0) / field.sampled
            low, high = self.traits.get(trait, unseen)
            traits[trait] = min(low, share), max(high, share)
        recent = dict(list(values.items())[-_MOST_VALUES_KNOWN:])
        return FieldMemory(field, self.runs + 1, recent, traits, streaks)

    def lasting_values(self) -> dict[str, float]:
        """The values that every recent run had, each with its lowest share."""
        least = min(self.runs, _LASTING)
        return {label: share for label, (runs, share) in self.streaks.items() if runs >= least}


class Memory(msgspec.Struct):
    finished_at: datetime | None = None
    tables: list[TableProfile] = []
    fields: dict[str, FieldMemory] = {}

    def table(self, name: str | None) -> TableProfile | None:
        return table_named(self.tables, name)

    def hashed_otherwise(self, table: TableProfile) -> bool:
        """Whether DuckDB's hash has changed since, so that no record can be matched."""
        before = self.table(table.name)
        return before is not None and before.sample.hashed_by != table.sample.hashed_by

    def expecting(self, profile: Profile, names: Collection[str]) -> "Memory":
        """The memory as if good runs had had these fields of the profile."""
        fields = {n: FieldMemory(f) for n, f in profile.fields.items() if n in names}
        return Memory(self.finished_at, self.tables, fields | self.fields)

    def including(self, profile: Profile) -> "Memory":
        fields = dict(self.fields)
        for name, field in profile.fields.items():
            fields[name] = (fields.get(name) or FieldMemory(field)).including(field)
        gone = [table for table in self.tables if not profile.table(table.name)]
        return Memory(profile.finished_at, profile.tables + gone, fields)


def categories_of(field: FieldProfile) -> list[str]:
    return list(field.common) if 1 < field.distinct <= _MOST_CATEGORIES else []
