"""Puts the findings together: causes first, and what follows from a cause under that cause."""

from collections import defaultdict

from scrapeqc.verdicts.diagnosis.case import Case, Failure, Symptoms, absorb, records
from scrapeqc.verdicts.diagnosis.fields import FieldDiagnosis
from scrapeqc.verdicts.diagnosis.levels import describe_size
from scrapeqc.verdicts.diagnosis.relations import new_fields, relate
from scrapeqc.verdicts.diagnosis.tables import diagnose_volume
from scrapeqc.verdicts.results import Finding
from scrapeqc.wording import listed

_LIKELIEST_FIRST = [
    *("no_records", "repeated", "stopped_early", "renamed", "field_gone", "swapped", "copied"),
    *("out_of_step", "fewer_records", "emptied", "stuck", "other_type", "scaled", "common_value"),
    *("shortened", "reshaped", "borrowed", "section_lost", "slow_leak", "more_records"),
    *("replaced", "changed", "new_fields"),
]
# What a field shows of its own, and no change in the set of records can bring about.
_OWN_SIGNALS = frozenset(
    {"other_type", "emptied", "changed", "converged", "borrowed", "out_of_step", "jumped"}
    | {"rose", "fell", "drift", "leapt", "shortened"}
)
_CAUSES = frozenset({"renamed", "field_gone", "swapped", "copied", "other_type"})


def diagnose(case: Case, failures: list[Failure]) -> list[Finding]:
    by_table: dict[str | None, list[Failure]] = defaultdict(list)
    for failure in failures:
        by_table[failure.seen.table].append(failure)
    sizes = [f for f in failures if f.seen.signal in ("duration", "emits", "row_size")]
    # The unnamed table comes last, since its `rows` is that of the whole run.
    findings: list[Finding] = []
    for table in sorted(by_table, key=lambda name: name is None):
        own = [failure for failure in by_table[table] if failure not in sizes]
        if table is None and findings and not case.profile.table(None):
            absorb(findings[0], (failure.check.metric for failure in own))
        else:
            findings += _of_table(case, table, own)
    findings.sort(key=_rank)
    for failure in sizes:
        if findings and (failure.seen.signal == "row_size" or findings[0].field is None):
            absorb(findings[0], [failure.check.metric])
        else:
            findings.append(
                Finding(describe_size(failure), failure.seen.signal, None, [failure.check.metric])
            )
    return findings


def _rank(finding: Finding) -> tuple[int, int]:
    known = finding.kind in _LIKELIEST_FIRST
    rank = _LIKELIEST_FIRST.index(finding.kind) if known else len(_LIKELIEST_FIRST)
    return rank, -len(finding.metrics)


def _of_table(case: Case, table: str | None, failures: list[Failure]) -> list[Finding]:
    by_field: dict[str | None, list[Failure]] = defaultdict(list)
    for failure in failures:
        by_field[failure.seen.field].append(failure)
    general = Symptoms(by_field.pop(None, []))
    volume = diagnose_volume(case, table, general)
    if volume and volume.kind == "no_records":
        absorb(volume, (failure.check.metric for failure in failures))
        return [volume]
    symptoms = {name: Symptoms(own) for name, own in by_field.items() if name is not None}
    fields = {name: FieldDiagnosis(case, name, own).finding() for name, own in symptoms.items()}
    relate(case, fields)
    if volume:
        volume = _weigh(
            case,
            table,
            volume,
            fields,
            symptoms,
            "rows" in general or "repeated_records" in general,
        )
    findings = [*filter(None, [volume]), *fields.values()]
    if added := general.get("new_fields"):
        renamed = next((finding for finding in findings if finding.kind == "renamed"), None)
        names = new_fields(case, table)
        message = f"{listed(names)} {'is' if len(names) == 1 else 'are'} new"
        message += f", and filled in {records(added.share)}"
        finding = renamed or Finding(message, "new_fields", names[0])
        absorb(finding, [added.check.metric])
        findings += [] if renamed else [finding]
    return findings


def _weigh(
    case: Case,
    table: str | None,
    volume: Finding,
    fields: dict[str, Finding],
    symptoms: dict[str, Symptoms],
    count_failed: bool,
) -> Finding | None:
    """Either a broken identity makes records seem gone, or other records move the fields."""
    pair = case.pairs.get(table)
    identity = pair.identity if pair else ()
    metrics_of_identity = {
        m for name in identity if name in symptoms for m in symptoms[name].metrics
    }
    for finding in fields.values():
        about_identity = finding.field in identity or metrics_of_identity.intersection(
            finding.metrics
        )
        if about_identity and not count_failed and finding.kind not in ("variety", "repeated"):
            absorb(finding, volume.metrics)
            return None
    for name, finding in list(fields.items()):
        own = symptoms.get(name, Symptoms([]))
        if finding.kind not in _CAUSES and _OWN_SIGNALS.isdisjoint(own):
            absorb(volume, fields.pop(name).metrics)
            if finding.kind == "section_lost" and volume.kind in ("fewer_records", "replaced"):
                volume.kind, volume.field = finding.kind, name
                volume.message += f". {finding.message}"
    return volume
