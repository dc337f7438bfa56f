"""What resolving a table gives, and what people have told a robot about its entities."""

from typing import TYPE_CHECKING, Literal

import msgspec

from scrapeqc.stored import Stored

if TYPE_CHECKING:
    import pandas

DefaultKind = Literal["placeholder", "common"]
Review = Literal["placeholder", "common", "dismissed"]


class Default(msgspec.Struct, kw_only=True):
    field: str
    value: str
    kind: DefaultKind
    count: int
    entity_count: int
    # Above this count by entity, a value is too common to link on.
    critical: float
    reason: str
    # The field's commonest values, with their counts by entity.
    chart: list[tuple[str, int]] = []
    # Whether a person set its kind.
    reviewed: bool = False


class Reason(msgspec.Struct):
    field: str
    similarity: float


class Group(msgspec.Struct, kw_only=True):
    """`rows`, `labels` and `records` go together, and hold the first few of `size` records."""

    size: int
    rows: list[int]
    # By which a record is known in later runs.
    labels: list[str]
    records: list[dict[str, str]]
    score: float
    reasons: list[Reason]
    why: str


class Split(msgspec.Struct):
    """An entity that came apart once default values were left out."""

    parts: list[Group]
    values: list[tuple[str, str]]


class EntityMemory(Stored, kw_only=True):
    version: Literal[1] = 1
    # Pairs of records' labels.
    same: list[tuple[str, str]] = []
    different: list[tuple[str, str]] = []
    # By field, then by value.
    kinds: dict[str, dict[str, Review]] = {}


class Resolution(Stored, kw_only=True):
    version: Literal[1] = 1
    table: str | None = None
    # The fields that were named for comparing, if any.
    fields: list[str] = []
    # One id for each record, in the file's order, counted from 1.
    entities: list[int]
    weights: dict[str, float] = {}
    defaults: list[Default] = []
    # Sure duplicates, and possible ones. The lists may be shorter than their counts.
    groups: list[Group] = []
    group_count: int = 0
    possible: list[Group] = []
    possible_count: int = 0
    splits: list[Split] = []
    notes: list[str] = []

    @property
    def records(self) -> int:
        return len(self.entities)

    @property
    def entity_count(self) -> int:
        return max(self.entities, default=0)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each record."""
        import pandas

        return pandas.DataFrame({"entity": self.entities})
