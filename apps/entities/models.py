from __future__ import annotations

from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import TenantModel
from apps.robots.models import Job, Robot
from apps.runs.models import Run
from scrapeqc.entities.model import Resolution


class RunResolution(Job):
    """A run's entities and default values. It is `pending` until a worker has found them."""

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")
    requested_by = models.TextField(blank=True)
    requested_at = models.DateTimeField(default=timezone.now)
    for_snapshot = models.BooleanField(default=False, help_text="The run's snapshot waits for it.")
    stage = models.TextField(blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    content = models.BinaryField(default=b"", help_text="The engine's resolution, as JSON.")
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = "resolution"

    def __str__(self) -> str:
        return f"Entities of run {self.run_id}"

    def get_absolute_url(self) -> str:
        kwargs = {"org": self.organization.slug, "run_id": self.run_id}
        return reverse("portal:entities", kwargs=kwargs)

    @cached_property
    def result(self) -> Resolution | None:
        if self.pending or not self.content:
            return None
        return Resolution.from_json(bytes(self.content))


class Review(TenantModel):
    """What a person has told a robot. `key` is a hash of what it is about."""

    key = models.CharField(max_length=64)
    reviewed_by = models.TextField()
    reviewed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class GroupReview(Review):
    robot = models.ForeignKey(Robot, models.CASCADE, related_name="group_reviews")
    same = models.BooleanField()
    pairs = models.JSONField(help_text="Pairs of the labels by which later runs know the records.")
    summary = models.TextField(help_text="The records, in a few words.")

    class Meta:
        ordering = ["-reviewed_at", "-pk"]
        constraints = [models.UniqueConstraint(fields=["robot", "key"], name="group_review_once")]

    def __str__(self) -> str:
        return self.summary


class Kind(models.TextChoices):
    PLACEHOLDER = "placeholder"
    COMMON = "common"
    DISMISSED = "dismissed"


class DefaultReview(Review):
    robot = models.ForeignKey(Robot, models.CASCADE, related_name="default_reviews")
    field = models.TextField()
    value = models.TextField()
    kind = models.CharField(max_length=20, choices=Kind)

    class Meta:
        ordering = ["-reviewed_at", "-pk"]
        constraints = [
            models.UniqueConstraint(fields=["robot", "key"], name="default_review_once"),
            models.CheckConstraint(condition=models.Q(kind__in=Kind.values), name="default_kind"),
        ]

    def __str__(self) -> str:
        return f"{self.field}: {self.value}"
