"""What good runs leave behind for the next run to be compared with."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from scrapeqc.profiling.model import FieldProfile, Profile, TableProfile

# The weight of a run against the one after it.
_FADING = 0.85
_FORGOTTEN = 0.002
_MOST_CATEGORIES = 8


class Usual(msgspec.Struct):
    """The shares of things among a field's values, with older runs fading."""

    weight: float = 0.0
    shares: dict[str, float] = {}

    def including(self, counts: dict[str, int], total: int) -> "Usual":
        weight = self.weight * _FADING + total
        if not weight:
            return self
        kept = 1 - total / weight
        shares = {k: s * kept for k, s in self.shares.items() if s > _FORGOTTEN}
        for key, count in counts.items():
            shares[key] = shares.get(key, 0) + count / weight
        return Usual(weight, shares)


class FieldMemory(msgspec.Struct):
    # From the latest run in which the field was filled.
    last: FieldProfile
    values: Usual
    traits: Usual


class Memory(msgspec.Struct):
    finished_at: datetime | None = None
    tables: list[TableProfile] = []
    fields: dict[str, FieldMemory] = {}

    def table(self, name: str | None) -> TableProfile | None:
        return next((table for table in self.tables if table.name == name), None)

    def expecting(self, profile: Profile, names: Collection[str]) -> "Memory":
        """The memory as if good runs had had these fields of the profile."""
        fields = {
            n: FieldMemory(f, Usual(), Usual()) for n, f in profile.fields.items() if n in names
        }
        return Memory(self.finished_at, self.tables, fields | self.fields)

    def including(self, profile: Profile) -> "Memory":
        fields = dict(self.fields)
        for name, field in profile.fields.items():
            known = fields.get(name) or FieldMemory(field, Usual(), Usual())
            fields[name] = FieldMemory(
                field if field.filled else known.last,
                known.values.including(field.common, field.sampled),
                known.traits.including(field.traits, field.sampled),
            )
        gone = [table for table in self.tables if not profile.table(table.name)]
        return Memory(profile.finished_at, profile.tables + gone, fields)


def categories_of(field: FieldProfile) -> list[str]:
    return list(field.common) if 1 < field.distinct <= _MOST_CATEGORIES else []
