"""Picks up whatever is overdue: a lost task, a dead worker's job, mail to try again."""

from django.db import transaction
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.alerts.outbox import send_due
from apps.approvals.deadlines import act_on_deadlines
from apps.approvals.models import Evidence
from apps.entities.models import RunResolution
from apps.operations.backlog import sample_backlog
from apps.pipeline.deleting import go_on_deleting
from apps.pipeline.dying import declare_silent_runs
from apps.pipeline.retention import remove_old_files
from apps.pipeline.robot_health import alert_on_late_robots
from apps.qc.models import FireDrill, Training
from apps.robots import jobs
from apps.robots.models import Job
from apps.runs.models import Run

BATCH = 200


def sweep() -> None:
    with scopes_disabled():
        _wake_overdue(Training)
        _wake_overdue(Run)
        _wake_overdue(FireDrill)
        _wake_overdue(Evidence)
        _wake_overdue(RunResolution)
    declare_silent_runs()
    alert_on_late_robots()
    act_on_deadlines()
    sample_backlog()
    send_due()
    # Last, since they need the storage, and mail must go out while that is away.
    go_on_deleting()
    remove_old_files()


def _wake_overdue(model: type[Job]) -> None:
    now = timezone.now()
    overdue = model.objects.filter(due_at__lte=now)
    for job in overdue.order_by("turn")[:BATCH]:
        with transaction.atomic():
            if overdue.filter(pk=job.pk).update(due_at=now + jobs.WAKE_AGAIN_AFTER):
                jobs.wake(job)
