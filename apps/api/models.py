from django.db import models
from django.utils import timezone

from apps.accounts.models import ApiKey, TenantModel


class IdempotentPost(TenantModel):
    """A POST that carried an Idempotency-Key and succeeded, with its answer."""

    api_key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    key_sha256 = models.CharField(max_length=64)
    request_sha256 = models.CharField(max_length=64)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    status_code = models.PositiveSmallIntegerField()
    # JSON as text: jsonb would reorder it, and refuses some characters.
    answer = models.TextField(blank=True)
    location = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["api_key", "key_sha256"], name="idempotency_key_once")
        ]

    def __str__(self) -> str:
        return f"POST {self.pk}"
