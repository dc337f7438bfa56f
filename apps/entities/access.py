"""The ways in which pages and REST fetch a run's entities, and how much of them each may have."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import QuerySet
from django_scopes import scope

from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.approvals.access import may_download, require_download, snapshot_of
from apps.approvals.evidence import MOST_RECORDS
from apps.entities.models import DefaultReview, GroupReview, RunResolution
from apps.robots.models import Robot
from apps.runs.models import Run
from apps.runs.source import require_files
from scrapeqc.entities.model import Group, Resolution, Split

Listed = TypeVar("Listed", Group, Split)


def resolution_of(run: Run) -> RunResolution | None:
    with scope(organization=run.organization):
        # The base manager reads the deferred column, so no scope is needed later.
        return RunResolution.objects.filter(run=run).defer("content").first()


def require_result(run: Run) -> Resolution:
    require_files(run)
    resolution = resolution_of(run)
    if resolution is None:
        raise WrongState("This run has not been resolved.")
    if resolution.result is None:
        raise WrongState(resolution.error or "This run is still being resolved.")
    return resolution.result


def group_reviews_of(robot: Robot) -> QuerySet[GroupReview]:
    with scope(organization=robot.organization):
        return GroupReview.objects.filter(robot=robot)


def default_reviews_of(robot: Robot) -> QuerySet[DefaultReview]:
    with scope(organization=robot.organization):
        return DefaultReview.objects.filter(robot=robot)


def may_export(actor: Actor, run: Run) -> bool:
    if actor.may(Permission.DOWNLOAD_RUN_FILES):
        return True
    snapshot = snapshot_of(run)
    return snapshot is not None and may_download(actor, snapshot)


def require_export(actor: Actor, run: Run) -> None:
    if actor.may(Permission.DOWNLOAD_RUN_FILES):
        return actor.require(Permission.DOWNLOAD_RUN_FILES, run.organization)
    actor.require(Permission.DOWNLOAD_DELIVERIES, run.organization)
    if (snapshot := snapshot_of(run)) is None:
        raise WrongState("This run has not been delivered, so it cannot be downloaded.")
    return require_download(actor, snapshot)


def visible(actor: Actor, run: Run, listed: Sequence[Listed]) -> list[Listed]:
    """All of a list, or as much as holds 100 records for whoever may not export the run."""
    if may_export(actor, run):
        return list(listed)
    shown: list[Listed] = []
    room = MOST_RECORDS
    for one in listed:
        records = sum(len(g.records) for g in (one.parts if isinstance(one, Split) else [one]))
        if records <= room:
            shown.append(one)
            room -= records
    return shown
