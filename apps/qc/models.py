from functools import cached_property

from django.db import models
from django.utils import timezone

import scrapeqc
from apps.accounts.models import TenantModel
from apps.robots.models import Job, Robot
from apps.runs.models import Run


class Thresholds(TenantModel):
    """A robot has this row from its first training until QC is turned off."""

    robot = models.OneToOneField(Robot, models.CASCADE, related_name="thresholds")
    # The engine's thresholds as JSON, up to about 1 MB: lists should defer it. Empty when every
    # run that they came from has since been marked QC_FAIL.
    learned = models.BinaryField()
    # The runs that `learned` came from, oldest first.
    run_ids = models.JSONField(default=list, editable=False)
    # Those of them that a person had marked OK.
    accepted_ids = models.JSONField(default=list, editable=False)
    # Those of them that look broken: [{"run": its id, "message", "left_out"}]
    suspects = models.JSONField(default=list, editable=False)
    # The runs that the robot is held to while it does not keep learning.
    chosen_run_ids = models.JSONField(default=list, editable=False)
    # {metric: {"min" | "max" | "ignore": {"value": ..., "by": who typed it}}}
    edits = models.JSONField(default=dict, editable=False)
    # {field: who ignored it}
    ignored_fields = models.JSONField(default=dict, editable=False)
    trained_at = models.DateTimeField(default=timezone.now, editable=False)
    trained_by = models.TextField(blank=True, editable=False)
    learned_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name_plural = "thresholds"

    def __str__(self) -> str:
        return f"Thresholds of {self.robot}"

    @property
    def run_count(self) -> int:
        return len(self.run_ids)


class Training(Job):
    """One press of Train QC params or, if `automatic`, learning from a change in the OK runs."""

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="trainings")
    automatic = models.BooleanField(default=False)
    requested_by = models.TextField(blank=True)
    requested_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-turn"]

    def __str__(self) -> str:
        return f"Training {self.pk}"


class Snooze(TenantModel):
    """A finding whose metrics are ignored up to and including a day."""

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="snoozes")
    message = models.TextField()
    metrics = models.JSONField()
    until = models.DateField()
    created_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["until", "pk"]

    def __str__(self) -> str:
        return f"Snooze {self.pk}"


class FireDrill(Job):
    """A robot's latest fire drill: a copy of a good run, broken in many ways and judged."""

    robot = models.OneToOneField(Robot, models.CASCADE, related_name="fire_drill")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    requested_by = models.TextField()
    requested_at = models.DateTimeField(default=timezone.now)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    outcome = models.BinaryField()  # the engine's drill as JSON, once it is done
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Fire drill {self.pk}"

    @cached_property
    def result(self) -> "scrapeqc.Drill | None":
        return scrapeqc.Drill.from_json(bytes(self.outcome)) if self.outcome else None


class SummaryPart(TenantModel):
    """A slice of what charts need of a run. See `summaries`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveSmallIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="summary_part_once")]

    def __str__(self) -> str:
        return f"Part {self.number} of the summary of run {self.run_id}"
