"""Decides whether a run calls for an alert, who gets it and what it says."""

from functools import partial

from django.conf import settings
from django_scopes import scope

import scrapeqc
from apps.alerts.events import announce
from apps.alerts.letters import Letter, render_letter
from apps.alerts.services import raise_alert
from apps.pipeline.fork_naming import forks_at_fault
from apps.pipeline.robot_health import follow_health
from apps.robots.access import people_to_alert
from apps.runs.models import Mode, Run, Status

HEADLINES = {
    Status.QC_FAIL.value: "{} failed Data QC",
    Status.FAILED.value: "{}: a run failed",
    Status.DEFUNCT.value: "{}: a run fell silent",
}
# Mail servers refuse a message of several megabytes, and then nobody would be told.
MAX_FINDINGS = 50
MAX_METRICS = 2000


def alert_on_run(run: Run) -> None:
    """Call this in the transaction that stores the run's verdict or failure, after storing it."""
    with scope(organization=run.organization):
        # The caller's copy may have cached a verdict, or a robot whose people have since changed.
        run = Run.objects.select_related("organization", "robot__owner__user").get(pk=run.pk)
        if run.mode != Mode.NORMAL:
            return
        key, url = f"run:{run.pk}:{run.status}", settings.SCRAPEQC_URL + run.get_absolute_url()
        _announce(run, key, url)
        follow_health(run)
        if run.status not in HEADLINES:
            return
        raise_alert(
            organization=run.organization,
            recipients=people_to_alert(run.robot),
            key=key,
            series=f"robot:{run.robot_id}:{run.status}:{_cause(run.findings)}",
            headline=_headline(run),
            detail=_detail(run),
            url=url,
            write_letter=partial(_letter, run),
        )


def _announce(run: Run, key: str, url: str) -> None:
    fork = forks_at_fault(run) if run.status != Status.OK else None
    findings = [finding.message for finding in run.findings[:MAX_FINDINGS]]
    announce(
        organization=run.organization,
        event=f"run.{run.status.lower()}",
        key=key,
        title=_headline(run) if run.status in HEADLINES else f"{run.robot.name}: a run is OK",
        text=_detail(run),
        url=url,
        data={
            "robot": run.robot.slug,
            "run": run.pk,
            "fork": fork,
            "status": run.status,
            "checked": run.checked,
            "rows": run.rows,
            "findings": findings,
        },
    )


def _detail(run: Run) -> str:
    passed = "inside every threshold" if run.checked else "not checked, as there are no thresholds"
    return f"Run {run.pk}: {run.first_finding or passed}"


def _cause(findings: list[scrapeqc.Finding]) -> list[object]:
    """What stays the same when one fault repeats, as the numbers in its messages do not."""
    return [(finding.kind, finding.field) for finding in findings[:1]]


def _headline(run: Run) -> str:
    return HEADLINES[run.status].format(run.robot.name)


def _letter(run: Run, last_today: bool) -> Letter:
    findings = run.findings
    checks = run.main_checks
    context = {
        "organization": run.organization,
        "robot": run.robot,
        "run": run,
        "fork": forks_at_fault(run),
        "headline": _headline(run),
        "findings": findings[:MAX_FINDINGS],
        "more_findings": len(findings[MAX_FINDINGS:]),
        "metrics": [_metric_row(check) for check in checks[:MAX_METRICS]],
        "more_metrics": len(checks[MAX_METRICS:]),
        "name_width": min(40, max([6, *(len(check.metric) for check in checks)])),
        "run_url": settings.SCRAPEQC_URL + run.get_absolute_url(),
        "robot_url": settings.SCRAPEQC_URL + run.robot.get_absolute_url(),
        "last_today": last_today,
    }
    subject = f"{run.status}: {run.robot.name}, run {run.pk}: {run.first_finding}"
    return render_letter("run_alert", subject=subject, context=context)


def _metric_row(check: scrapeqc.Check) -> dict[str, object]:
    numbers = {"min": check.min, "max": check.max, "value": check.value}
    return {
        "name": check.metric,
        "failed": check.failed,
        "ignored": check.ignored,
        **{
            k: "-" if x is None else scrapeqc.format_number(x) + check.unit
            for k, x in numbers.items()
        },
    }
