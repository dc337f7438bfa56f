from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django_scopes import ScopedManager

from apps.accounts.errors import Forbidden
from apps.accounts.roles import Role


class UserManager(BaseUserManager["User"]):
    @classmethod
    def normalize_email(cls, email: str | None) -> str:
        return (email or "").strip().lower()

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=self.normalize_email(username))

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=self.normalize_email(email), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """A person, known by an email address that is stored in lower case."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField(
        "staff", default=False, help_text="Staff use Django admin across all organizations."
    )
    date_joined = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        ordering = ["email"]
        constraints = [models.UniqueConstraint(Lower("email"), name="user_email_in_any_case")]

    def __str__(self) -> str:
        return self.email

    def clean(self) -> None:
        self.email = User.objects.normalize_email(self.email)


DAYS = [MinValueValidator(1), MaxValueValidator(36_500)]


class Organization(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=150)
    data_qc_enabled = models.BooleanField(
        "Data QC enabled",
        default=True,
        help_text="When off, runs are stored and measured but meet no thresholds.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    storage_limit_mb = models.PositiveIntegerField(
        "storage limit (MB)",
        null=True,
        blank=True,
        help_text="For all its run files together. Empty for the server's default, 0 for no limit.",
    )
    upload_limit_mb = models.PositiveIntegerField(
        "upload limit (MB)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="For one run. Empty for the most that the server takes.",
    )
    calls_per_minute = models.PositiveIntegerField(
        "API calls a minute",
        null=True,
        blank=True,
        help_text="For all its keys together. Empty for the server's default, 0 for no limit.",
    )

    keep_runs_days = models.PositiveIntegerField(
        "days to keep the files of a run",
        null=True,
        blank=True,
        validators=DAYS,
        help_text="From its arrival, for a run that was not delivered. Empty keeps them for ever.",
    )
    keep_deliveries_days = models.PositiveIntegerField(
        "days to keep the files of a delivery",
        null=True,
        blank=True,
        validators=DAYS,
        help_text="From the day of delivery. Empty keeps them for ever.",
    )
    # When the sweeper next looks for old files. Null while everything is kept.
    retention_due_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("portal:dashboard", kwargs={"org": self.slug})


class Deletion(models.Model):
    """An organization that is being deleted or, once `organization` is null, all that is left.

    The audit trail's triggers read this table. On SQLite, a migration that rebuilds it must drop
    `audit_no_delete` first, and add it again.
    """

    organization = models.OneToOneField(
        Organization, models.SET_NULL, null=True, related_name="deletion"
    )
    former_id = models.BigIntegerField(help_text="Its files are stored under this number.")
    slug = models.SlugField(max_length=60, db_index=False)
    requested_by = models.TextField()
    requested_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    # When the sweeper next works on it. Null once it has looked for late files, too.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now)

    class Meta:
        verbose_name = "deleted organization"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.slug


class CallCount(models.Model):
    """The calls that processes have reserved under one rate limit. See `call_counts`."""

    name = models.CharField(max_length=60)
    minute = models.BigIntegerField(help_text="Since 1970.")
    calls = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["minute", "name"], name="call_count_once")]

    def __str__(self) -> str:
        return self.name


Row = TypeVar("Row", bound=models.Model, covariant=True)

if TYPE_CHECKING:
    _ScopedManager = models.Manager
else:
    _ScopedManager = type(ScopedManager(organization="organization"))


class TenantManager(_ScopedManager[Row]):
    """The manager that django-scopes builds, under a name that type checkers can find."""


class TenantModel(models.Model):
    """A row of one organization. Querying it outside `scope(organization=...)` is an error."""

    organization = models.ForeignKey(Organization, models.CASCADE)

    objects: ClassVar[TenantManager[Self]] = TenantManager()

    class Meta:
        abstract = True


class Member(TenantModel):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["organization", "user"], name="member_once"),
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="member_role"),
        ]

    def __str__(self) -> str:
        return self.email

    @property
    def email(self) -> str:
        return self.user.email


class ApiKey(TenantModel):
    """Only the key's hash is stored. The key goes when its creator leaves the organization."""

    name = models.CharField(max_length=100)
    role = models.CharField(max_length=20, choices=Role)
    prefix = models.CharField(max_length=12, editable=False)
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    created_by = models.ForeignKey(Member, models.CASCADE, related_name="api_keys")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "API key"
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="api_key_role")
        ]

    def __str__(self) -> str:
        return self.name


class InvitationState(models.TextChoices):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REVOKED = "revoked"
    EXPIRED = "expired"


class Invitation(TenantModel):
    """Only the token's hash is stored. It goes when whoever invited leaves the organization."""

    email = models.EmailField()
    role = models.CharField(max_length=20, choices=Role)
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.ForeignKey(Member, models.CASCADE, null=True, related_name="invitations")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "email"],
                condition=models.Q(accepted_at=None, revoked_at=None),
                name="one_open_invitation",
            )
        ]

    def __str__(self) -> str:
        return self.email

    @property
    def state(self) -> InvitationState:
        if self.accepted_at:
            return InvitationState.ACCEPTED
        if self.revoked_at:
            return InvitationState.REVOKED
        expired = self.expires_at <= timezone.now()
        return InvitationState.EXPIRED if expired else InvitationState.PENDING


class AuditEntry(TenantModel):
    """One change of state. It holds names, not references, so that it outlives what it names.

    Database triggers refuse every UPDATE and DELETE, however it is issued. The one exception is
    a DELETE for an organization that has a `Deletion`.
    """

    organization = models.ForeignKey(Organization, models.PROTECT)
    created_at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    action = models.CharField(max_length=60)
    target_type = models.CharField(max_length=60)
    target_id = models.BigIntegerField()
    target = models.TextField()
    details = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name_plural = "audit entries"
        ordering = ["-pk"]
        indexes = [models.Index(fields=["organization", "target_type", "target_id"])]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.target}"

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Forbidden("The audit trail cannot be edited.")
