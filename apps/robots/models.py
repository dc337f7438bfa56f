from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Member, TenantModel

# Runs never come on the dot, so a robot is late only after a quarter more than its interval.
LONGEST_GRACE = timedelta(hours=6)


def longest_gap(interval: timedelta) -> timedelta:
    """The most time between two runs that is not late."""
    return interval + min(interval / 4, LONGEST_GRACE)


class Robot(TenantModel):
    slug = models.SlugField(max_length=100)
    name = models.CharField(max_length=200)
    owner = models.ForeignKey(
        Member, models.SET_NULL, null=True, blank=True, related_name="owned_robots"
    )
    clients = models.ManyToManyField(Member, blank=True, related_name="client_robots")
    last_editor = models.ForeignKey(
        Member, models.SET_NULL, null=True, blank=True, related_name="edited_robots"
    )
    expected_interval = models.DurationField(
        null=True,
        blank=True,
        validators=[
            MinValueValidator(timedelta(minutes=1), "The interval must be at least a minute."),
            MaxValueValidator(timedelta(days=3660), "The interval must be at most ten years."),
        ],
        help_text="The usual time between runs.",
    )
    time_limit = models.DurationField(
        default=timedelta(minutes=30),
        validators=[
            MinValueValidator(timedelta(seconds=1), "The time limit must be at least a second."),
            MaxValueValidator(timedelta(days=30), "The time limit must be at most 30 days."),
        ],
        help_text="A live run is DEFUNCT when a fork is silent for this long.",
    )
    identity = models.JSONField(
        default=list, blank=True, help_text="The fields that identify a record."
    )
    records_at = models.CharField(
        max_length=500,
        blank=True,
        help_text="Where the records are in a JSON file that holds several arrays.",
    )
    keep_learning = models.BooleanField(
        default=True, help_text="Once trained, keep learning from each OK run."
    )
    delivery = models.BooleanField(
        default=False, help_text="Make a snapshot of each run. The first rule turns this on."
    )
    ask_approval = models.BooleanField(
        default=False, help_text="Ask the customer even when all tests pass."
    )
    replace_snapshots = models.BooleanField(
        default=True,
        help_text="A new snapshot replaces older ones. "
        "Turn off if each run holds different records.",
    )
    resolve_runs = models.BooleanField(
        default=False, help_text="Find the entities and default values of every run."
    )
    entity_fields = models.JSONField(
        default=list, blank=True, help_text="The fields to match records on. Empty for all."
    )
    entity_column = models.CharField(
        max_length=500, blank=True, help_text="A field that already holds each record's entity."
    )
    normalize_by = models.CharField(
        max_length=500, blank=True, help_text="Also count each value once per value of this field."
    )
    sigmas = models.FloatField(
        default=6.0,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="The critical count is the mean plus this many standard deviations.",
    )
    qc_turned_off_at = models.DateTimeField(null=True, blank=True, editable=False)
    late_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    # What its people were last alerted to, until it recovers: a run's status, or "late".
    trouble = models.CharField(max_length=10, blank=True, editable=False)
    last_turn = models.PositiveBigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    edited_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["organization", "slug"], name="robot_slug_once")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("portal:robot", kwargs={"org": self.organization.slug, "slug": self.slug})

    def expect_next_run(self) -> None:
        """Count the expected interval from now. The caller saves."""
        self.late_at = None
        if interval := self.expected_interval:
            self.late_at = timezone.now() + longest_gap(interval)


class Job(TenantModel):
    """Background work for a robot: such as checking a run, or training.

    `turn` orders a robot's jobs as they were asked for. `due_at` is when the sweeper next looks
    at the job, and is null once the job is done.
    """

    turn = models.PositiveBigIntegerField(default=0, editable=False)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    leased_until = models.DateTimeField(null=True, blank=True, editable=False)
    due_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)

    class Meta:
        abstract = True

    @property
    def pending(self) -> bool:
        return self.due_at is not None
