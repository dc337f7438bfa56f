from django.db import models


class Listening(models.Model):
    """One row: the latest span of time in which robots could reach the portal."""

    since = models.DateTimeField()
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Listening from {self.since} to {self.until}"
