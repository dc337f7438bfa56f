"""What can be subscribed to: events by a webhook, topics of email by a person."""

from django.db import models


class Event(models.TextChoices):
    RUN_OK = "run.ok", "A run is OK"
    RUN_QC_FAIL = "run.qc_fail", "A run is QC_FAIL"
    RUN_FAILED = "run.failed", "A run is FAILED"
    RUN_DEFUNCT = "run.defunct", "A run is DEFUNCT"
    ROBOT_LATE = "robot.late", "A robot misses its expected interval"
    ROBOT_RECOVERED = "robot.recovered", "A robot recovers"
    WITH_DEVELOPER = "snapshot.with_developer", "A snapshot waits for the developer"
    WITH_CUSTOMER = "snapshot.with_customer", "A snapshot waits for approval"
    REJECTED = "snapshot.rejected", "A snapshot is rejected"
    REPLACED = "snapshot.replaced", "A snapshot is replaced"
    DELIVERED = "snapshot.delivered", "A snapshot is delivered"
    WITHDRAWN = "snapshot.withdrawn", "A delivery is withdrawn"


class Topic(models.TextChoices):
    ALERTS = "alerts", "Alerts: a run fails, or a robot is late or recovers"
    DAILY = "daily", "The daily email of repeated alerts"
    APPROVALS = "approvals", "Snapshots that wait, or are rejected or replaced"
    REMINDERS = "reminders", "Reminders of snapshots that wait for me"
    DELIVERIES = "deliveries", "Deliveries and withdrawals"
