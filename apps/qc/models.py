from django.db import models
from django.utils import timezone

from apps.accounts.models import TenantModel
from apps.robots.models import Job, Robot


class Thresholds(TenantModel):
    """A robot has this row from its first training until QC is turned off."""

    robot = models.OneToOneField(Robot, models.CASCADE, related_name="thresholds")
    # The engine's thresholds as JSON, up to about 1 MB: lists should defer it. Empty when every
    # run that they came from has since been marked QC_FAIL.
    learned = models.BinaryField()
    # The runs that `learned` came from, oldest first.
    run_ids = models.JSONField(default=list, editable=False)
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

    @property
    def pending(self) -> bool:
        return self.due_at is not None
