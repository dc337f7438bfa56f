"""What the portal records about itself. None of it belongs to an organization."""

from django.db import models


class Heartbeat(models.Model):
    """When one cluster of workers, on any machine, was last seen to work."""

    id = models.UUIDField(primary_key=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.queue} at {self.seen_at}"


class BacklogSample(models.Model):
    """How many jobs were waiting at the start of one minute."""

    minute = models.DateTimeField(primary_key=True)
    jobs = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.jobs} at {self.minute}"


class VerdictTimes(models.Model):
    """One bucket of a histogram: the verdicts that took longer than the bucket before allows."""

    up_to = models.FloatField(primary_key=True)
    verdicts = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"{self.verdicts} within {self.up_to} seconds"
