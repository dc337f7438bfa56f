from __future__ import annotations

from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

import scrapeqc
from apps.accounts.models import TenantModel
from apps.robots.models import Job, Robot
from apps.runs.models import Run

DATA_QC = "data_qc"


class State(models.TextChoices):
    WITH_DEVELOPER = "with_developer", "With developer"
    WITH_CUSTOMER = "with_customer", "With customer"
    REJECTED = "rejected"
    REPLACED = "replaced"
    DELIVERED = "delivered"
    WITHDRAWN = "withdrawn"


UNDECIDED = (State.WITH_DEVELOPER, State.WITH_CUSTOMER, State.REJECTED)
ONCE_DELIVERED = (State.DELIVERED, State.WITHDRAWN)


class DeliveredAs(models.TextChoices):
    PASSED = "all_tests_passed", "All tests passed"
    APPROVED = "approved"
    TEMPORARILY = "approved_temporarily", "Approved temporarily"
    AUTOMATICALLY = "automatically", "Delivered automatically after 14 days"


class Result(models.TextChoices):
    PASSED = "passed"
    FAILED = "failed"
    NOT_EVALUATED = "not_evaluated", "Not evaluated"


class Decision(models.TextChoices):
    CUSTOM_THRESHOLD = "custom_threshold", "Set a custom threshold"
    SET_TO_ACHIEVED = "set_to_achieved", "Set to what was achieved"
    IGNORE_ONCE = "ignore_once", "Ignore once"
    IGNORE_UNTIL = "ignore_until", "Ignore until a date, if no worse"
    REJECT = "reject", "Reject"


ACCEPTING = (Decision.SET_TO_ACHIEVED, Decision.IGNORE_ONCE, Decision.IGNORE_UNTIL)


class RuleVersion(TenantModel):
    """A robot's rules after one change. The newest is in force."""

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="rule_versions")
    number = models.PositiveIntegerField()
    document = models.JSONField(help_text="The rules file.")
    changes = models.JSONField(default=list, help_text="A sentence for each difference.")
    changed_by = models.TextField()
    by_customer = models.BooleanField(default=False, help_text="Made by deciding on a test.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["robot", "number"], name="version_once")]

    def __str__(self) -> str:
        return f"Rules, version {self.number}"

    @cached_property
    def rules(self) -> scrapeqc.Rules:
        return scrapeqc.load_rules(self.document)


class Snapshot(TenantModel):
    """A run on its way to the customer. `revision` grows with every change to it or its tests."""

    State = State

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="snapshots")
    run = models.ForeignKey(Run, models.CASCADE, related_name="snapshots")
    state = models.CharField(max_length=20, choices=State, default=State.WITH_DEVELOPER)
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    waiting_since = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(help_text="The run's.")
    rows = models.PositiveBigIntegerField()
    tables = models.JSONField(default=list, blank=True)
    records_at = models.TextField(blank=True)
    failed_count = models.PositiveIntegerField(default=0, help_text="Tests that failed or broke.")

    rules_document = models.JSONField(help_text="The rules that it was tested by.")
    rules_version = models.PositiveIntegerField(default=0)
    robot_settings = models.JSONField(
        default=dict, blank=True, help_text="Those of the robot's settings that its rules rest on."
    )
    previous = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The delivery that it was compared with.",
    )
    approval_reasons = models.JSONField(
        default=list, blank=True, help_text="Why it is not delivered unasked, whatever its tests."
    )
    note = models.TextField(blank=True, help_text="The developer's, on the whole snapshot.")
    reason = models.TextField(blank=True, help_text="Why it was last rejected, or withdrawn.")
    replaced_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+"
    )

    sent_at = models.DateTimeField(null=True, blank=True)
    auto_deliver_at = models.DateTimeField(null=True, blank=True, db_index=True)
    clock_left = models.DurationField(null=True, blank=True, help_text="While the clock stands.")
    remind_at = models.DateTimeField(null=True, blank=True, db_index=True)
    delivered_at = models.DateTimeField(null=True, blank=True)
    delivered_as = models.CharField(max_length=30, choices=DeliveredAs, blank=True)
    delivered_by = models.TextField(blank=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    withdrawn_by = models.TextField(blank=True)

    class Meta:
        ordering = ["-finished_at", "-run_id", "-pk"]
        indexes = [
            models.Index(fields=["robot", "state", "-finished_at"]),
            models.Index(fields=["organization", "state"]),
            models.Index(
                fields=["organization", "-finished_at", "-run", "-id"], name="snapshot_newest_first"
            ),
            models.Index(
                fields=["organization", "robot", "-finished_at", "-run", "-id"],
                name="snapshot_newest_of_robot",
            ),
            models.Index(fields=["-finished_at", "-run", "-id"], name="snapshot_newest_of_all"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(state__in=State.values), name="snapshot_state"),
            models.UniqueConstraint(
                fields=["run"], condition=~Q(state=State.REPLACED), name="one_snapshot_a_run"
            ),
            models.CheckConstraint(
                condition=Q(
                    state__in=ONCE_DELIVERED,
                    delivered_at__isnull=False,
                    delivered_as__in=DeliveredAs.values,
                )
                | (~Q(state__in=ONCE_DELIVERED) & Q(delivered_at=None, delivered_as="")),
                name="delivery_says_when_and_how",
            ),
            models.CheckConstraint(
                condition=~Q(delivered_as=DeliveredAs.PASSED) | Q(failed_count=0, rows__gt=0),
                name="passed_means_none_failed",
            ),
            models.CheckConstraint(
                condition=Q(auto_deliver_at=None) | Q(state=State.WITH_CUSTOMER),
                name="clock_runs_with_customer",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=[State.REJECTED, State.WITHDRAWN], reason=""),
                name="refusal_has_a_reason",
            ),
        ]

    def __str__(self) -> str:
        return f"Snapshot {self.pk}"

    def get_absolute_url(self) -> str:
        kwargs = {"org": self.organization.slug, "snapshot_id": self.pk}
        return reverse("portal:snapshot", kwargs=kwargs)

    @property
    def rules(self) -> scrapeqc.Rules:
        return scrapeqc.load_rules(self.rules_document)


class SnapshotTest(TenantModel):
    """One test, with the developer's explanation and the customer's decision."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="tests")
    position = models.PositiveIntegerField()
    rule = models.CharField(max_length=30, help_text="The kind of rule, or data_qc.")
    definition = models.JSONField(default=dict, help_text="The rule, as in a rules file.")
    field = models.TextField(blank=True)
    table = models.TextField(blank=True)
    description = models.TextField()
    result = models.CharField(max_length=20, choices=Result)
    broke = models.BooleanField(default=False)
    threshold = models.FloatField(null=True, blank=True)
    achieved = models.FloatField(null=True, blank=True)
    passing_threshold = models.FloatField(null=True, blank=True, help_text="X in Set to X%.")
    unit = models.CharField(max_length=10, blank=True)
    checked = models.PositiveBigIntegerField(null=True, blank=True)
    failed = models.PositiveBigIntegerField(null=True, blank=True)
    message = models.TextField(blank=True)
    stored = models.BinaryField(help_text="The engine's test, or for data_qc its verdict.")

    explanation = models.TextField(blank=True)
    explained_by = models.TextField(blank=True)
    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    decided_by = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True, help_text="The customer's.")
    until = models.DateField(null=True, blank=True)

    class Meta:
        verbose_name = "test"
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["snapshot", "position"], name="test_once"),
            models.CheckConstraint(condition=Q(result__in=Result.values), name="test_result"),
            models.CheckConstraint(
                condition=Q(decision="")
                | (Q(decision__in=Decision.values, decided_at__isnull=False) & ~Q(decided_by="")),
                name="decision_says_who_and_when",
            ),
            models.CheckConstraint(
                condition=~Q(decision=Decision.REJECT, reason=""), name="rejection_has_a_reason"
            ),
        ]

    def __str__(self) -> str:
        return self.description

    @property
    def blocking(self) -> bool:
        """It failed or broke, so it needs an explanation and a decision."""
        return self.result == Result.FAILED or self.broke

    @property
    def accepted(self) -> bool:
        return self.decision in ACCEPTING

    @property
    def rejected(self) -> bool:
        return self.decision == Decision.REJECT

    @property
    def open(self) -> bool:
        return self.blocking and not self.accepted and not self.rejected

    @property
    def choices(self) -> list[Decision]:
        """What the customer is offered."""
        if not self.blocking:
            return []
        always = [Decision.IGNORE_ONCE, Decision.REJECT]
        if self.rule in ("required", DATA_QC) or self.broke:
            return always
        settable = [] if self.passing_threshold is None else [Decision.SET_TO_ACHIEVED]
        return [Decision.CUSTOM_THRESHOLD, *settable, *always]

    @cached_property
    def outcome(self) -> scrapeqc.Test | None:
        """None for data_qc."""
        return None if self.rule == DATA_QC else scrapeqc.Test.from_json(bytes(self.stored))

    @cached_property
    def verdict(self) -> scrapeqc.Verdict | None:
        """Only for data_qc."""
        return scrapeqc.Verdict.from_json(bytes(self.stored)) if self.rule == DATA_QC else None

    def summary(self) -> dict[str, Any]:
        names = ("id", "rule", "result", "threshold", "achieved", "checked", "failed")
        return {name: getattr(self, name) for name in names} | {"field": self.field or None}


class Evidence(Job):
    """What a customer needs in order to decide. It is `pending` until a worker has read it."""

    robot = models.ForeignKey(Robot, models.CASCADE, related_name="+")
    snapshot = models.OneToOneField(Snapshot, models.CASCADE, related_name="evidence")
    content = models.BinaryField(default=b"", help_text="JSON; see apps.approvals.evidence.")
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Evidence of snapshot {self.snapshot_id}"


class Export(TenantModel):
    """A file that was made for a download, and is kept for the next."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="exports")
    key = models.CharField(max_length=100)
    name = models.CharField(max_length=255)
    content = models.FileField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "key"], name="export_once")]

    def __str__(self) -> str:
        return self.name
