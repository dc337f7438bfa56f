"""The order of a robot's jobs, so that no verdict depends on which worker was faster.

A job only ever waits for one with an earlier turn, so jobs cannot wait for each other in a circle.
Call these with the robot locked.
"""

from django.db.models import QuerySet

from apps.qc.models import FireDrill, Thresholds, Training
from apps.robots import jobs
from apps.robots.models import Robot
from apps.runs.models import Mode, Run


def must_wait(job: Run | Training | FireDrill) -> bool:
    robot = job.robot
    trainings = _trainings(robot).filter(turn__lt=job.turn)
    if isinstance(job, FireDrill):
        return trainings.exists()
    runs = _runs(robot).filter(turn__lt=job.turn).exclude(mode=Mode.TRIAL)
    if isinstance(job, Training):
        return trainings.exists() or (not job.automatic and runs.exists())
    if trainings.filter(automatic=False).exists():
        return True
    # An earlier run may belong to this one's baseline, or be the delivery that it is held to.
    return runs.exists() and (robot.delivery or Thresholds.objects.filter(robot=robot).exists())


def wake_next(robot: Robot) -> None:
    """Wake the robot's first waiting run, training and fire drill, if their turn has come."""
    waiting: list[Run | Training | FireDrill | None] = [
        jobs.unclaimed(_trainings(robot)).first(),
        jobs.unclaimed(_runs(robot)).first(),
        jobs.unclaimed(FireDrill.objects.filter(robot=robot)).first(),
    ]
    for job in waiting:
        if job and not must_wait(job):
            jobs.wake(job)


def _runs(robot: Robot) -> QuerySet[Run]:
    return jobs.pending(robot.runs.order_by("turn"))


def _trainings(robot: Robot) -> QuerySet[Training]:
    return jobs.pending(robot.trainings.order_by("turn"))
