"""The receipt of a delivery: hashes, tests, and who accepted what and why."""

from datetime import date
from typing import Any

from django_scopes import scope

from apps.accounts.errors import WrongState
from apps.approvals.access import tests_of
from apps.approvals.models import ONCE_DELIVERED, Snapshot

VERSION = 1
_SNAPSHOT = (
    "state", "finished_at", "rows", "delivered_at", "delivered_as", "delivered_by",
    "approval_reasons", "note", "rules_version",
)  # fmt: skip
_TEST = (
    "table", "description", "unit", "message", "explanation", "explained_by", "decision",
    "decided_by", "decided_at", "reason", "until",
)  # fmt: skip


def receipt(snapshot: Snapshot) -> dict[str, Any]:
    """As JSON. A withdrawn delivery keeps its receipt, which says so."""
    if snapshot.state not in ONCE_DELIVERED:
        raise WrongState("This snapshot has not been delivered, so it has no receipt.")
    with scope(organization=snapshot.organization):
        files = list(snapshot.run.files.values("name", "table", "size", "sha256"))
    withdrawal = _values(snapshot, ("withdrawn_at", "withdrawn_by", "reason"))
    return {
        "version": VERSION,
        "organization": snapshot.organization.slug,
        "robot": snapshot.robot.slug,
        "run": snapshot.run_id,
        "snapshot": snapshot.pk,
        **_values(snapshot, _SNAPSHOT),
        "files": files,
        "rules": snapshot.rules_document,
        "tests": [test.summary() | _values(test, _TEST) for test in tests_of(snapshot)],
        "withdrawal": withdrawal if snapshot.withdrawn_at else None,
    }


def _values(row: object, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in names}
    return {name: v.isoformat() if isinstance(v, date) else v for name, v in values.items()}
