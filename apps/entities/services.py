"""Asking for a run's entities, and telling the robot what to make of them."""

from itertools import combinations
from textwrap import shorten

from django.utils import timezone

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.accounts.validation import storable, storable_json
from apps.entities.access import require_result, resolution_of
from apps.entities.memory import default_key, group_key
from apps.entities.models import DefaultReview, GroupReview, Kind, RunResolution
from apps.robots import jobs
from apps.robots.models import Robot
from apps.robots.services import record_edit
from apps.runs.models import JUDGED, Run
from apps.runs.services import lock_run
from apps.runs.source import require_files
from scrapeqc.entities.model import Group

MAX_TEXT = 10_000


def request_resolution(*, actor: Actor, run: Run) -> RunResolution:
    """It replaces the run's last resolution, unless that is still under way."""
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        robot = lock_run(run)
        require_files(run)
        if run.status not in JUDGED:
            raise WrongState(f"This run is {run.status}. Only an OK or QC_FAIL run has entities.")
        if (last := resolution_of(run)) and last.pending:
            return last
        audit.record(actor, "run.resolution_requested", run)
        return start_resolution(actor, robot, run)


def start_resolution(
    actor: Actor, locked_robot: Robot, run: Run, *, for_snapshot: bool = False
) -> RunResolution:
    discard_resolution(run)
    resolution = RunResolution(
        organization=run.organization,
        robot=locked_robot,
        run=run,
        requested_by=actor.label,
        for_snapshot=for_snapshot,
    )
    jobs.submit(resolution, locked_robot)
    return resolution


def discard_resolution(run: Run) -> bool:
    """Whether there was one. A worker that is at it loses its lease."""
    return bool(RunResolution.objects.filter(run=run).only("pk").delete()[0])


def review_group(
    *, actor: Actor, run: Run, key: str, same: bool, row: int | None = None
) -> GroupReview:
    """Same, or Not the same, for the group with this key. `row` singles out one of its records."""
    actor.require(Permission.MANAGE_RULES, run.organization)
    result = require_result(run)
    group = next((g for g in [*result.groups, *result.possible] if group_key(g) == key), None)
    if group is None:
        raise WrongState("This run has no such group. It may have been resolved again.")
    if row is not None and row not in group.rows:
        raise Invalid("That record is not in this group.", "row")
    pairs = {
        (min(one, other), max(one, other))
        for (first, one), (second, other) in combinations(
            zip(group.rows, group.labels, strict=True), 2
        )
        if row in (None, first, second)
    }
    with actor.changing(run.organization, Permission.MANAGE_RULES):
        robot = jobs.lock_robot(run.robot)
        review, _ = GroupReview.objects.update_or_create(
            organization=run.organization,
            robot=robot,
            key=key,
            defaults={
                "same": same,
                "pairs": storable_json(sorted(pairs)),
                "summary": storable(_summary(group, row)),
                "reviewed_by": actor.label,
                "reviewed_at": timezone.now(),
            },
        )
        record_edit(actor, "group.reviewed", robot, run=run.pk, key=key, same=same, row=row)
    return review


def review_default(
    *, actor: Actor, robot: Robot, field: str, value: str, kind: str
) -> DefaultReview:
    """Confirm, reclassify or dismiss a default value."""
    with actor.changing(robot.organization, Permission.MANAGE_RULES):
        if kind not in Kind.values:
            raise Invalid(f"The kind must be one of: {', '.join(Kind.values)}.", "kind")
        for name, text in (("field", field), ("value", value)):
            if not text or len(text) > MAX_TEXT or storable(text) != text:
                raise Invalid(
                    f"The {name} must be 1 to {MAX_TEXT:,} characters, with no NUL.", name
                )
        locked = jobs.lock_robot(robot)
        review, _ = DefaultReview.objects.update_or_create(
            organization=robot.organization,
            robot=locked,
            key=default_key(field, value),
            defaults={
                "field": field,
                "value": value,
                "kind": kind,
                "reviewed_by": actor.label,
                "reviewed_at": timezone.now(),
            },
        )
        record_edit(actor, "default_value.reviewed", locked, field=field, value=value, kind=kind)
    return review


def undo_review(*, actor: Actor, review: GroupReview | DefaultReview) -> None:
    with actor.changing(review.organization, Permission.MANAGE_RULES):
        robot = jobs.lock_robot(review.robot)
        if type(review).objects.filter(pk=review.pk).delete()[0]:
            record_edit(actor, "review.undone", robot, key=review.key, about=str(review))


def _summary(group: Group, row: int | None) -> str:
    words = {
        number: shorten(", ".join(record.values()), 80, placeholder="…")
        for number, record in zip(group.rows, group.records, strict=True)
    }
    first = words.pop(group.rows[0] if row is None else row)
    return " / ".join([first, *list(words.values())[:2]])
