"""Reading what was gathered for a snapshot. No list in it has over 100 records."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from django_scopes import scope

import scrapeqc
from apps.approvals.models import Evidence, Snapshot
from scrapeqc.stored import refuse_newer

VERSION = 1
MOST_RECORDS = 100


class Shown(NamedTuple):
    """A flattened record. `row` counts from 0."""

    row: int
    values: dict[str, str]


@dataclass(frozen=True)
class Gathered:
    """`samples` are by table ("" for the only one), `failing` by the test's id."""

    pending: bool = False
    error: str = ""
    samples: dict[str, list[Shown]] = field(default_factory=dict)
    failing: dict[int, list[Shown]] = field(default_factory=dict)
    changes: scrapeqc.Changes | None = None  # None for a first delivery

    def to_json(self) -> bytes:
        changes = self.changes.to_json().decode() if self.changes else None
        content = {"samples": self.samples, "failing": self.failing, "changes": changes}
        return json.dumps({"version": VERSION, **content}).encode()


def evidence_of(snapshot: Snapshot) -> Gathered:
    with scope(organization=snapshot.organization):
        stored = Evidence.objects.get(snapshot=snapshot)
    if not stored.content:
        return Gathered(stored.pending, stored.error)
    content = json.loads(bytes(stored.content))
    refuse_newer("evidence", content["version"], VERSION)
    samples, failing, changes = content["samples"], content["failing"], content["changes"]
    return Gathered(
        error=stored.error,
        samples={table: [Shown(*one) for one in shown] for table, shown in samples.items()},
        failing={int(test): [Shown(*one) for one in shown] for test, shown in failing.items()},
        changes=scrapeqc.Changes.from_json(changes) if changes else None,
    )
