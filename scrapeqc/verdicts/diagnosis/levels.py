"""Sentences for metrics that moved, where nothing tells how."""

from scrapeqc.verdicts.diagnosis.case import Failure, Symptoms, records
from scrapeqc.wording import counted, format_number, percent

# The most telling first.
_ORDER = ("lost_value", "cnt", "length", "median", "mean", "true", "category", "p10", "p90", "dist")
_QUANTILES = {
    "p10": "has its lowest tenth below",
    "median": "is typically",
    "p90": "has its highest tenth above",
    "spread": "has its middle half spread over",
}


def describe_level(name: str, symptoms: Symptoms) -> tuple[str, str]:
    """The kind of finding, and its message."""
    failure = symptoms.first(*_ORDER) or symptoms.failures[0]
    seen, signal = failure.seen, failure.seen.signal
    value, usual = format_number(seen.value), _roughly(failure.usual)
    if signal == "lost_value":
        message = f"No record has {name} = {seen.subject}; the last good run had it in"
        return "section_lost", f"{message} {records(failure.share)}"
    if signal == "cnt":
        message = f"{name} is filled in {records(seen.value / seen.count)}"
        return "filled", f"{message} (usually {percent(failure.usual / seen.count)})"
    if signal == "length":
        how = "is cut short" if seen.value < 0.7 * failure.usual else "has changed in length"
        kind = "shortened" if failure.fell else "lengthened"
        return kind, f"{name} {how}: it averages {value} characters, and usually {usual}"
    if signal == "mean":
        outliers = (
            ""
            if "median" in symptoms or seen.count < 15
            else ", though most of its values are as usual"
        )
        return "moved", f"{name} averages {value}, and usually {usual}{outliers}"
    if signal in _QUANTILES:
        unit = " characters" if seen.subject in ("text", "array", "object") else ""
        message = f"{name} {_QUANTILES[signal]} {_roughly(seen.value)}{unit}"
        return "moved", f"{message}, {_times(failure)}the usual {usual}"
    if signal == "true":
        return "mix", f"{name} is true in {records(seen.value)} (usually {percent(failure.usual)})"
    if signal in ("category", "top_share"):
        message = f'{name} is "{seen.subject}" in {percent(failure.share)} of its values'
        return "mix", f"{message} (usually {percent(failure.usual / 100)})"
    if failure.band.signal == "unique" and failure.fell:
        message = f"{percent(1 - seen.value / seen.count)} of {name} values repeat an earlier one"
        return (
            "repeated",
            f"{message} (usually {percent(round(1 - failure.usual / seen.count, 4))})",
        )
    if signal == "dist":
        message = f"{name} has {counted(seen.value, 'different value')}"
        return "variety", f"{message}, and usually about {round(failure.usual):,}"
    return "changed", f"{name}: {percent(failure.share)} are {failure.band.meaning.about}"


def describe_size(failure: Failure) -> str:
    """For duration, emits and row_size."""
    value, usual = format_number(failure.seen.value), _roughly(failure.usual)
    return {
        "duration": f"The run took {value} seconds; it usually takes about {usual}",
        "emits": f"The run made {value} emits; it usually makes about {usual}",
        "row_size": f"Records average {value} bytes, and usually {usual}",
    }[failure.seen.signal]


def _roughly(value: float) -> str:
    return format_number(float(f"{value:.4g}"))


def _times(failure: Failure) -> str:
    factor = failure.seen.value / failure.usual if failure.usual else 0
    return f"{format_number(float(f'{factor:.2g}'))} times " if factor > 0 else "and not "
