"""Compares a profile with thresholds."""

from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.bands import Band, Occasion
from scrapeqc.verdicts.diagnosis.case import Case, Failure
from scrapeqc.verdicts.memory import Memory
from scrapeqc.verdicts.observing import Observation, Observations, compare, observe, pairs_of
from scrapeqc.verdicts.results import Check, Finding, Verdict
from scrapeqc.verdicts.signals import SIGNALS
from scrapeqc.verdicts.thresholds import Thresholds
from scrapeqc.wording import format_number

# How the name of the core metric ends that measures each kind of finding.
_CORE_METRIC_OF = {
    **dict.fromkeys(("no_records", "stopped_early", "fewer_records", "more_records"), ("rows",)),
    **dict.fromkeys(("section_lost", "slow_leak"), ("rows",)),
    **dict.fromkeys(("emptied", "field_gone", "filled"), ("_cnt",)),
    **dict.fromkeys(("scaled", "moved", "shortened", "lengthened", "mix"), ("_avg",)),
    **dict.fromkeys(("stuck", "variety"), ("_dist",)),
}


def judge(profile: Profile, thresholds: Thresholds | None = None) -> Verdict:
    """With no thresholds, only damaged records fail a run."""
    if thresholds is None:
        observed = observe(profile, Memory(), {})
        checks = [
            _check(name, seen) for name, seen in observed.items() if SIGNALS[seen.signal].core
        ]
        findings: list[Finding] = []
    else:
        checks, findings = _compare(profile, thresholds)
        if findings and thresholds.before_latest:
            other = _compare(profile, thresholds.before_latest)
            checks, findings = min((checks, findings), other, key=lambda own: _failed(own[0]))
    findings[:0] = [Finding(damage.message, "damaged") for damage in profile.damage]
    return Verdict(
        status="QC_FAIL" if findings else "OK",
        checked=thresholds is not None,
        findings=findings,
        checks=sorted(checks, key=lambda check: (not check.failed, check.evidence)),
    )


def _failed(checks: list[Check]) -> int:
    return sum(check.failed for check in checks)


def _check(metric: str, seen: Observation) -> Check:
    signal = SIGNALS[seen.signal]
    return Check(metric, seen.field, seen.value, evidence=not signal.core, unit=signal.unit)


def _compare(profile: Profile, thresholds: Thresholds) -> tuple[list[Check], list[Finding]]:
    memory = thresholds.memory
    if thresholds.ignored_fields:
        memory = memory.expecting(profile, thresholds.ignored_fields)
    pairs = pairs_of(profile, memory, thresholds.identities)
    comparisons = {table: compare(pair, table, profile) for table, pair in pairs.items()}
    observed = observe(profile, memory, comparisons)
    occasion = thresholds.occasion(profile.finished_at)
    checks = _checks(observed, thresholds, occasion)
    _excuse_row_size(checks, profile, thresholds)
    failures, typed = [], []
    for metric, check in checks.items():
        if failure := _failure(check, observed[metric], thresholds, occasion):
            failures.append(failure)
        elif check.failed:
            typed.append(_typed_finding(check))
    shown = [*checks.values(), *_unobserved(observed, thresholds, occasion)]
    if not failures:
        return shown, typed
    from scrapeqc.verdicts.diagnosis.ranking import diagnose  # most runs pass, and start sooner

    return shown, _unexcused(diagnose(Case(profile, memory, pairs), failures), checks) + typed


def _checks(observed: Observations, thresholds: Thresholds, occasion: Occasion) -> dict[str, Check]:
    """Of the core metrics, and of the evidence that has a band or breaks a typed bound."""
    checks = {}
    for metric, seen in observed.items():
        check, band = _check(metric, seen), _band_for(metric, seen, thresholds)
        if band or metric in thresholds.edits:
            check.min, check.max = thresholds.limits(metric, seen.count, occasion, seen.spread)
            if seen.signal == "dist" and not seen.count and metric not in thresholds.edits:
                check.min = 0
            check.ignored = thresholds.ignores(metric, seen.field)
            check.failed = check.outside and not check.ignored
        if band or check.failed or not check.evidence:
            checks[metric] = check
    return checks


def _band_for(metric: str, seen: Observation, thresholds: Thresholds) -> Band | None:
    """The mean of numbers says nothing about the length of the text that took their place."""
    band = thresholds.bands.get(metric)
    return band if band and seen.signal in (band.signal, "dist") else None


def _failure(
    check: Check, seen: Observation, thresholds: Thresholds, occasion: Occasion
) -> Failure | None:
    """A core metric beyond its learned bounds counts even where an edit lets it pass."""
    if not (check.failed or (check.metric in thresholds.edits and not check.evidence)):
        return None
    if band := _band_for(check.metric, seen, thresholds):
        learned = band.limits(seen.count, occasion, seen.spread)
        if Check(check.metric, seen.field, seen.value, *learned).outside:
            return Failure(check, seen, band, band.usual(seen.count, occasion))
    return None


def _unobserved(observed: Observations, thresholds: Thresholds, occasion: Occasion) -> list[Check]:
    return [
        Check(metric, band.field, None, *thresholds.limits(metric, band.count, occasion))
        for metric, band in thresholds.bands.items()
        if metric not in observed and band.meaning.core
    ]


def _unexcused(findings: list[Finding], checks: dict[str, Check]) -> list[Finding]:
    """An edit that lets a change pass on its core metric also covers the other signs of it."""
    kept = []
    for finding in findings:
        own = [checks[metric] for metric in finding.metrics]
        endings = _CORE_METRIC_OF.get(finding.kind, ())
        core = [check for check in own if not check.evidence and check.metric.endswith(endings)]
        if core and not any(check.failed for check in core):
            for check in own:
                check.ignored, check.failed = check.ignored or check.failed, False
        finding.metrics = [check.metric for check in own if check.failed]
        if finding.metrics:
            kept.append(finding)
    return kept


def _excuse_row_size(checks: dict[str, Check], profile: Profile, thresholds: Thresholds) -> None:
    """An ignored field that came or went would raise the same alarm there, in other words."""
    if "row_size" in thresholds.edits or not (
        "row_size" in checks and "row_size" in thresholds.bands
    ):
        return
    for name in thresholds.ignored_fields:
        field, band = profile.fields.get(name), thresholds.bands.get(f"{name}_cnt")
        was_filled = band is not None and band.usual(band.count, Occasion()) >= 0.5
        if was_filled != bool(field and field.filled):
            checks["row_size"].ignored, checks["row_size"].failed = True, False


def _typed_finding(check: Check) -> Finding:
    below = check.min is not None and (check.value or 0) < check.min
    side, bound = ("below the min", check.min) if below else ("above the max", check.max)
    message = f"{check.metric} is {format_number(check.value)}, {side} of {format_number(bound)}"
    return Finding(f"{message} that was typed for it", "typed_bound", check.field, [check.metric])
