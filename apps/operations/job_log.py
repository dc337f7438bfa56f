"""Logs what came of each attempt at a job."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django import db

from apps.robots.models import Job
from apps.runs.models import Run
from config.logs import log_fields

logger = logging.getLogger(__name__)


@contextmanager
def logged_attempt(job: Job) -> Iterator[None]:
    """Logs nothing of a job that the block did not claim."""
    run = job.pk if isinstance(job, Run) else getattr(job, "run_id", None)
    started, earlier_attempts = time.monotonic(), job.attempts
    with log_fields(
        organization=job.organization.slug,
        job=job._meta.model_name,
        job_id=job.pk,
        attempt=earlier_attempts + 1,
        **({"run": run} if run else {}),
    ):
        yield
        if job.attempts > earlier_attempts and logger.isEnabledFor(logging.INFO):
            seconds, outcome = round(time.monotonic() - started, 3), _outcome(job)
            fields = {"duration": seconds, "outcome": outcome}
            logger.info("%s: %s in %.3f s", job, outcome, seconds, extra=fields)


def _outcome(job: Job) -> str:
    """From the database, since the job in hand may show a result that was rolled back."""
    try:
        stored = type(job)._base_manager.filter(pk=job.pk).first()
    except db.Error:
        return "unknown"
    if stored is None:
        return "deleted"
    if stored.pending:
        return "unfinished"
    if isinstance(stored, Run):
        return stored.status
    return "failed" if getattr(stored, "error", "") else "done"
