from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

import scrapeqc
from apps.accounts.models import TenantModel
from apps.robots.models import Job, Robot


class Status(models.TextChoices):
    RUNNING = "RUNNING", "RUNNING"
    CHECKING = "CHECKING", "CHECKING"
    OK = "OK", "OK"
    QC_FAIL = "QC_FAIL", "QC_FAIL"
    FAILED = "FAILED", "FAILED"
    DEFUNCT = "DEFUNCT", "DEFUNCT"


class Mode(models.TextChoices):
    NORMAL = "normal"
    BACKFILL = "backfill"
    TRIAL = "trial"


JUDGED = (Status.OK, Status.QC_FAIL)
LIVE = (Status.RUNNING, Status.DEFUNCT)
MAX_TABLE_LENGTH = 100
UNASSEMBLED = models.Q(live=True, assembled=False)  # of runs
KEPT = ~models.Q(content="")  # of files


class Run(Job):
    """Its columns are all that a list needs. `profile` and `verdict` each cost one query."""

    Status = Status
    Mode = Mode

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="runs")
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.NORMAL)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    created_by = models.TextField(blank=True)
    finished_at = models.DateTimeField(default=timezone.now)
    duration = models.FloatField(null=True, blank=True, help_text="In seconds.")
    emits = models.PositiveBigIntegerField(null=True, blank=True)
    live = models.BooleanField(default=False, help_text="It came as emits, not as files.")
    assembled = models.BooleanField(default=False, help_text="All its emits are now in its files.")
    reported_failure = models.BooleanField(
        default=False, help_text="The robot said that it failed."
    )

    judged_at = models.DateTimeField(null=True, blank=True)
    verdict_status = models.CharField(
        max_length=10, choices=Status, blank=True, help_text="What Data QC said, before any mark."
    )
    checked = models.BooleanField(default=False, help_text="Whether it met any thresholds.")
    rows = models.PositiveBigIntegerField(null=True, blank=True)
    first_finding = models.TextField(blank=True, help_text="For a FAILED run, the cause.")
    finding_count = models.PositiveIntegerField(default=0)
    records_at = models.TextField(blank=True, help_text="The robot's, when the run was checked.")

    marked_status = models.CharField(max_length=10, choices=Status, blank=True)
    marked_by = models.TextField(blank=True)
    marked_at = models.DateTimeField(null=True, blank=True)
    accepted = models.BooleanField(default=False, help_text="Marked OK as the new normal.")
    snoozed = models.BooleanField(default=False, help_text="It passed only thanks to a snooze.")
    files_removed_at = models.DateTimeField(null=True, blank=True, help_text="By retention.")

    class Meta:
        ordering = ["-finished_at", "-pk"]
        indexes = [
            models.Index(fields=["robot", "-finished_at", "-id"], name="run_newest_first"),
            models.Index(fields=["-finished_at", "-id"], name="run_newest_of_all"),
            models.Index(fields=["organization"], condition=UNASSEMBLED, name="run_unassembled"),
        ]
        constraints = [
            models.CheckConstraint(condition=models.Q(status__in=Status.values), name="run_status"),
            models.CheckConstraint(condition=models.Q(mode__in=Mode.values), name="run_mode"),
            models.CheckConstraint(condition=models.Q(duration__gte=0), name="run_duration"),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("portal:run", kwargs={"org": self.organization.slug, "run_id": self.pk})

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        super().refresh_from_db(*args, **kwargs)
        for cached in ("profile", "verdict"):
            self.__dict__.pop(cached, None)

    @property
    def is_open(self) -> bool:
        """Whether it still takes emits."""
        return self.status in LIVE and not self.files_removed_at

    @property
    def removal_notice(self) -> str:
        """Empty while its files are kept."""
        if not self.files_removed_at:
            return ""
        return (
            f"The files of run {self.pk} were removed on {self.files_removed_at:%d %b %Y}, "
            "under the organization's retention settings."
        )

    @property
    def started_at(self) -> datetime:
        """The finish time, when the duration is unknown."""
        if self.status in LIVE:
            return self.created_at
        return self.finished_at - timedelta(seconds=self.duration or 0)

    @cached_property
    def profile(self) -> "scrapeqc.Profile | None":
        stored = self._stored("profile")
        return scrapeqc.Profile.from_json(stored) if stored else None

    @cached_property
    def verdict(self) -> "scrapeqc.Verdict | None":
        stored = self._stored("verdict")
        return scrapeqc.Verdict.from_json(stored) if stored else None

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.profile.metrics) if self.profile else {}

    @property
    def findings(self) -> "list[scrapeqc.Finding]":
        if self.status in (Status.FAILED, Status.DEFUNCT):
            return [scrapeqc.Finding(message=self.first_finding, kind="failed")]
        return list(self.verdict.findings) if self.verdict else []

    @property
    def main_checks(self) -> "list[scrapeqc.Check]":
        """The core metrics, and those further ones that failed or would have, if not ignored."""
        checks = self.verdict.checks if self.verdict else []
        return [check for check in checks if check.failed or check.outside or not check.evidence]

    @property
    def damaged_records(self) -> int:
        return sum(damage.records for damage in self.profile.damage) if self.profile else 0

    def _stored(self, column: str) -> bytes | None:
        if self.status not in JUDGED:
            return None
        # Whoever holds the run may see its result, so no scope is needed.
        stored = RunResult._base_manager.filter(run=self).values_list(column, flat=True).first()
        return bytes(stored) if stored else None


class RunFile(TenantModel):
    """An uploaded file, kept byte for byte. Its name plays no part in where it is stored."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    table = models.CharField(max_length=MAX_TABLE_LENGTH, blank=True)
    content = models.FileField(max_length=255)  # empty once retention has removed the file
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["organization", "size"], condition=KEPT, name="file_sizes")]

    def __str__(self) -> str:
        return self.name


class DiscardedFile(TenantModel):
    """A stored file that no row points to any more. This row goes once the storage has let go."""

    stored_name = models.CharField(max_length=255)

    def __str__(self) -> str:
        return self.stored_name


class Fork(TenantModel):
    """One of a live run's parallel workers."""

    class State(models.TextChoices):
        RUNNING = "running"
        SILENT = "silent"
        FINISHED = "finished"
        FAILED = "failed"
        STOPPED = "stopped"  # by another fork's failure

    OPEN = (State.RUNNING, State.SILENT)
    AT_FAULT = (State.SILENT, State.FAILED)

    run = models.ForeignKey(Run, models.CASCADE, related_name="forks")
    number = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    heard_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    duration = models.FloatField(null=True, blank=True, help_text="As the robot gave it.")
    emits = models.PositiveBigIntegerField(default=0)
    rows = models.PositiveBigIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    tables = models.JSONField(default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="fork_number_once")]

    def __str__(self) -> str:
        return f"Fork {self.number} of run {self.run_id}"


class Emit(TenantModel):
    """A batch of records as compressed JSON Lines, which are dropped once they are in a file."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    fork = models.PositiveSmallIntegerField()
    table = models.CharField(max_length=MAX_TABLE_LENGTH, blank=True)
    key_sha256 = models.CharField(max_length=64, null=True)  # noqa: DJ001 - nulls may repeat
    sha256 = models.CharField(max_length=64)
    content = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["run", "fork", "table"], name="emit_by_file")]
        constraints = [models.UniqueConstraint(fields=["run", "key_sha256"], name="emit_key_once")]

    def __str__(self) -> str:
        return f"Emit {self.pk}"


class RunResult(TenantModel):
    """A run's profile, and its verdict with the numbers that it was judged by, as JSON."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="result")
    profile = models.BinaryField()
    verdict = models.BinaryField()

    def __str__(self) -> str:
        return f"Result of run {self.run_id}"


class RunInputs(TenantModel):
    """The URLs that the run was asked to scrape. Apart from the run, as there may be many."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="inputs")
    urls = models.JSONField()

    def __str__(self) -> str:
        return f"Inputs of run {self.run_id}"
