from django.db import models
from django.utils import timezone

from apps.accounts.models import Member, TenantModel


class OutboxEmail(TenantModel):
    """One message to one person. It waits while `due_at` is set; then it was sent, or given up."""

    key = models.CharField(max_length=200, help_text="What the message is about.")
    recipient = models.EmailField()
    subject = models.TextField()
    text = models.TextField()
    html = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # The next attempt. A sender's lease is a step of this into the future.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["organization", "key", "recipient"], name="email_once"),
            models.CheckConstraint(
                condition=models.Q(sent_at=None) | models.Q(due_at=None), name="sent_is_not_due"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.subject} to {self.recipient}"

    @property
    def state(self) -> str:
        return "sent" if self.sent_at else "waiting" if self.due_at else "given up"


class Alert(TenantModel):
    """Something that people were told of at once or, if `held`, in their daily email."""

    key = models.CharField(max_length=200, help_text="What happened, such as a run's failure.")
    series = models.CharField(max_length=64, help_text="The same for one robot and one cause.")
    day = models.DateField()
    headline = models.TextField()
    detail = models.TextField()
    url = models.TextField()
    recipients = models.ManyToManyField(Member, related_name="alerts")
    held = models.BooleanField(default=False)
    # When its daily email is due; null once that is in the outbox.
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["organization", "series", "day"])]
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="alert_once")]

    def __str__(self) -> str:
        return self.headline


class Notification(TenantModel):
    """What one member is told in the portal. `url` is a path."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="notifications")
    key = models.CharField(max_length=200)
    headline = models.TextField()
    detail = models.TextField(blank=True)
    url = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    read_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["member", "read_at"])]
        constraints = [models.UniqueConstraint(fields=["member", "key"], name="notification_once")]

    def __str__(self) -> str:
        return self.headline
