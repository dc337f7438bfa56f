"""Marking runs, asking for training, and turning QC off."""

from django.utils import timezone
from django.utils.module_loading import import_string

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.qc.models import FireDrill, Thresholds, Training
from apps.qc.turns import wake_next
from apps.robots import jobs
from apps.robots.models import Robot
from apps.robots.services import record_edit
from apps.runs.models import JUDGED, Mode, Run, Status
from apps.runs.services import lock_run

NOTHING_TO_LEARN_FROM = "There is no OK run to learn from. Upload a good run, or mark one OK."


def mark_run(*, actor: Actor, run: Run, status: str) -> Run:
    """Overrule the verdict, which is kept as it was."""
    with actor.changing(run.organization, Permission.MANAGE_RUNS):
        if status not in JUDGED:
            raise Invalid("A run can be marked OK or QC_FAIL.", "status")
        robot = lock_run(run)
        if run.status not in JUDGED:
            raise WrongState(f"This run is {run.status}. Only an OK or QC_FAIL run can be marked.")
        if run.status != status:
            audit.record(actor, "run.marked", run, before=run.status, after=status)
            store_mark(actor, robot, run, status)
        if status == Status.QC_FAIL:
            # By name, because approvals stands above this app.
            import_string("apps.approvals.making.call_back")(actor, run)
    return run


def store_mark(
    actor: Actor, locked_robot: Robot, run: Run, status: str, *, accepted: bool = False
) -> None:
    run.status = run.marked_status = status
    run.marked_by, run.marked_at, run.accepted = actor.label, timezone.now(), accepted
    run.save(update_fields=["status", "marked_status", "marked_by", "marked_at", "accepted"])
    if run.mode != Mode.TRIAL:
        request_relearning(locked_robot)


def request_training(*, actor: Actor, robot: Robot) -> Training:
    """Train QC params. It waits for runs uploaded before now; later ones wait for it."""
    with actor.changing(robot.organization, Permission.MANAGE_THRESHOLDS):
        current = jobs.lock_robot(robot)
        require_data_qc(current)
        hopeful = current.runs.filter(status__in=[Status.OK, Status.CHECKING])
        if not hopeful.exclude(mode=Mode.TRIAL).exists():
            raise WrongState(NOTHING_TO_LEARN_FROM)
        training = Training(
            organization=robot.organization, robot=current, requested_by=actor.label
        )
        jobs.submit(training, current)
        record_edit(actor, "thresholds.training_requested", current)
    return training


def request_relearning(locked_robot: Robot) -> None:
    """Bring the stored thresholds in line with the robot's OK runs, in the background."""
    trainings = locked_robot.trainings.all()
    # A first training that is under way has already chosen its runs.
    trained = (
        Thresholds.objects.filter(robot=locked_robot).exists()
        or jobs.pending(trainings).filter(attempts__gt=0).exists()
    )
    if trained and not jobs.pending(trainings).filter(attempts=0).exists():
        training = Training(
            organization_id=locked_robot.organization_id, robot=locked_robot, automatic=True
        )
        jobs.submit(training, locked_robot)


def turn_off_qc(*, actor: Actor, robot: Robot) -> None:
    """Delete the thresholds, edits and snoozes, and call off any training. The runs stay."""
    with actor.changing(robot.organization, Permission.MANAGE_THRESHOLDS):
        current = jobs.lock_robot(robot)
        had_thresholds, _ = Thresholds.objects.filter(robot=current).delete()
        was_training = jobs.pending(current.trainings.all()).exists()
        current.trainings.all().delete()
        current.snoozes.all().delete()
        FireDrill.objects.filter(robot=current).delete()
        if had_thresholds:
            current.qc_turned_off_at = timezone.now()
            current.save(update_fields=["qc_turned_off_at"])
        if had_thresholds or was_training:
            record_edit(actor, "thresholds.deleted", current)
            wake_next(current)


def require_data_qc(robot: Robot) -> None:
    if not robot.organization.data_qc_enabled:
        raise WrongState("Data QC is a paid feature, and it is switched off for this organization.")


def require_thresholds(robot: Robot) -> Thresholds:
    require_data_qc(robot)
    stored = Thresholds.objects.filter(robot=robot).first()
    if stored is None:
        raise WrongState("This robot has no thresholds yet. Train it first.")
    return stored
