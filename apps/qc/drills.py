"""Asking for a fire drill."""

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.qc.baseline import good_runs
from apps.qc.models import FireDrill
from apps.qc.services import require_thresholds
from apps.qc.thresholds import suspects_of
from apps.robots import jobs
from apps.robots.models import Robot
from apps.runs.source import require_files


def latest_drill(robot: Robot) -> FireDrill | None:
    return FireDrill.objects.filter(robot=robot).first()


def request_fire_drill(*, actor: Actor, robot: Robot) -> FireDrill:
    """It replaces the robot's last drill, unless that is still under way."""
    with actor.changing(robot.organization, Permission.MANAGE_THRESHOLDS):
        current = jobs.lock_robot(robot)
        stored = require_thresholds(current)
        if last := latest_drill(current):
            if last.pending:
                return last
            last.delete()
        suspects = [suspect["run"] for suspect in suspects_of(stored)]
        runs = good_runs(current).exclude(pk__in=suspects)
        run = runs.filter(files_removed_at=None).first() or runs.first()
        if run is None:
            raise WrongState("A fire drill needs an OK run. Upload a good run, or mark one OK.")
        require_files(run)
        drill = FireDrill(
            organization=robot.organization, robot=current, run=run, requested_by=actor.label
        )
        jobs.submit(drill, current)
        audit.record(actor, "fire_drill.requested", current, run=run.pk)
    return drill
