from urllib.parse import urlsplit
from uuid import uuid4

from django.core.validators import MaxLengthValidator, URLValidator
from django.db import models
from django.utils import timezone

from apps.accounts.models import Member, TenantModel
from apps.alerts.encryption import EncryptedText, Unreadable
from apps.alerts.subjects import Topic


class Outgoing(TenantModel):
    """A message that waits while `due_at` is set; then it was sent, or given up."""

    key = models.CharField(max_length=200, help_text="What the message is about.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # The next attempt. A sender's lease is a step of this into the future.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        return "sent" if self.sent_at else "waiting" if self.due_at else "given up"

    def erased_when_over(self) -> dict[str, str]:
        """The columns to blank once it is sent or given up."""
        return {}


class OutboxEmail(Outgoing):
    """One message to one person."""

    topic = models.CharField(max_length=20, choices=Topic, default=Topic.ALERTS)
    recipient = models.EmailField()
    subject = models.TextField()
    text = models.TextField()
    html = models.TextField(blank=True)
    for_member = models.BooleanField(default=False, help_text="Not sent once they have left.")
    secret = models.BooleanField(default=False, help_text="Erased once it is sent or given up.")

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

    def erased_when_over(self) -> dict[str, str]:
        return {"text": "", "html": ""} if self.secret else {}


class MutedTopic(TenantModel):
    member = models.ForeignKey(Member, models.CASCADE, related_name="muted_topics")
    topic = models.CharField(max_length=20, choices=Topic)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "topic"], name="muted_once")]

    def __str__(self) -> str:
        return self.topic


class Bounce(TenantModel):
    member = models.OneToOneField(Member, models.CASCADE, related_name="bounce")
    reason = models.TextField(blank=True)
    until = models.DateTimeField(help_text="When the address is mailed again.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.reason


class Webhook(TenantModel):
    """Where an organization's events are posted. `url` is as secret as `secret`."""

    class Kind(models.TextChoices):
        SIGNED = "signed", "Signed JSON"
        SLACK = "slack", "Slack"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SIGNED)
    url = EncryptedText(validators=[URLValidator(["http", "https"]), MaxLengthValidator(2000)])
    secret = EncryptedText(blank=True)
    events = models.JSONField(default=list)
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def locked(self) -> bool:
        """Whether it was saved under a secret key that the portal no longer has."""
        return isinstance(self.url, Unreadable) or isinstance(self.secret, Unreadable)


class WebhookMessage(Outgoing):
    """One event for one webhook. These rows are its log."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="messages")
    uuid = models.UUIDField(default=uuid4, editable=False)
    event = models.CharField(max_length=50)
    title = models.TextField()
    body = models.TextField()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["webhook", "event", "key"], name="webhook_message_once")
        ]

    def __str__(self) -> str:
        return f"{self.event} for webhook {self.webhook_id}"

    @property
    def public_id(self) -> str:
        return f"msg_{self.uuid.hex}"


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
