from django.db.models import QuerySet
from django_scopes import scope

from apps.accounts.access import one_or_404
from apps.accounts.actors import Actor
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.runs.models import Run, RunFile
from apps.runs.source import require_files


def runs_of(organization: Organization) -> QuerySet[Run]:
    """Newest first, by when they finished."""
    with scope(organization=organization):
        return Run.objects.select_related("organization", "robot__organization")


def access_run(organization: Organization, run_id: int | str) -> Run:
    return one_or_404(runs_of(organization), pk=run_id)


def access_run_to_emit(organization: Organization, run_id: int | str) -> Run:
    """With no joins and few columns, since a robot may emit hundreds of times a second."""
    bare = runs_of(organization).select_related(None).order_by("pk").only("organization", "robot")
    run = one_or_404(bare, pk=run_id)
    run.organization = organization
    return run


def access_run_file(actor: Actor, run: Run, file_id: int | str) -> RunFile:
    """A file to download. Customers get data through a delivery, not from here."""
    actor.require(Permission.DOWNLOAD_RUN_FILES, run.organization)
    with scope(organization=run.organization):
        file = one_or_404(run.files.all(), pk=file_id)
    require_files(run)
    return file
