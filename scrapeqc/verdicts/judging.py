"""Compares a profile with thresholds."""

from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.results import Check, Finding, Verdict
from scrapeqc.verdicts.thresholds import Thresholds
from scrapeqc.wording import counted, format_number, percent

_SUFFIXES = ("_cnt", "_dist", "_avg")


def judge(profile: Profile, thresholds: Thresholds | None = None) -> Verdict:
    """With no thresholds, only damaged records fail a run."""
    metrics = profile.metrics
    fields = {name + suffix: name for name in profile.fields for suffix in _SUFFIXES}
    checks = {name: Check(name, fields.get(name), value) for name, value in metrics.items()}
    findings = {d.message: Finding(d.message, "damage") for d in profile.damage}
    for name, band in thresholds.bands.items() if thresholds else ():
        assert thresholds
        rows = profile.rows_of(band.table)
        bound = thresholds.bound(name, rows)
        value = metrics.get(name, 0 if band.measure == "cnt" or name.endswith("/rows") else None)
        check = checks[name] = Check(name, band.field, value, bound.min, bound.max)
        check.ignored = bound.ignore
        if value is None or bound.ignore:
            continue
        check.failed = (bound.min is not None and value < bound.min) or (
            bound.max is not None and value > bound.max
        )
        if check.failed:
            usual = band.value_at(band.centre, rows)
            finding = Finding(_sentence(check, usual, rows), band.measure, band.field)
            findings.setdefault(band.field or name, finding).metrics.append(name)
    return Verdict(
        status="QC_FAIL" if findings else "OK",
        checked=thresholds is not None,
        findings=list(findings.values()),
        checks=sorted(checks.values(), key=lambda check: not check.failed),
    )


def _sentence(check: Check, usual: float, rows: int) -> str:
    value = check.value or 0
    if check.metric == "rows":
        return f"The run has {counted(value, 'record')}; it usually has about {round(usual):,}"
    if check.metric.endswith("_cnt") and rows:
        now, before = percent(1 - value / rows), percent(1 - usual / rows)
        return f"{check.field} is empty in {now} of records; it is usually {before}"
    return f"{check.metric} is {format_number(value)}; it is usually {format_number(usual)}"
