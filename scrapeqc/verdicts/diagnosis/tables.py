"""Findings about a table as a whole: records lost, repeated or added."""

import numpy as np

from scrapeqc.profiling.model import TableProfile
from scrapeqc.verdicts.diagnosis.case import Case, Failure, Symptoms, absorb
from scrapeqc.verdicts.diagnosis.examples import examples_of, section_of, segment_of
from scrapeqc.verdicts.pairs import Pair
from scrapeqc.verdicts.results import Finding
from scrapeqc.wording import counted, listed, percent

VOLUME = ("rows", "repeated_records", "records_gone", "records_gone_together", "records_new")


def diagnose_volume(case: Case, name: str | None, symptoms: Symptoms) -> Finding | None:
    """One finding for all the failures among VOLUME."""
    table, pair = case.profile.table(name), case.pairs.get(name)
    subject = "The run" if name is None else f"Table {name}"
    rows = symptoms.get("rows")
    if repeats := symptoms.get("repeated_records"):
        assert table
        finding = _repeats(table, repeats, pair)
    elif rows and not rows.seen.value:
        finding = Finding(f"{subject} has no records; it usually has {_about(rows)}", "no_records")
    elif rows and not rows.fell and rows.usual < 0.5:
        finding = Finding(f"{subject} has {_size(rows)}; it usually has none", "more_records")
    elif rows and not rows.fell:
        message = (
            f"{subject} has {_size(rows)}, {percent(rows.seen.value / max(1, rows.usual) - 1)}"
        )
        finding = Finding(f"{message} more than the usual {round(rows.usual):,}", "more_records")
    elif rows or symptoms.first("records_gone", "records_gone_together"):
        finding = _loss(subject, table, rows, pair)
    elif new := symptoms.get("records_new"):
        message = f"{percent(new.share)} of records were not in the last good run ({new.usually})"
        finding = Finding(message.replace("in none", "none"), "new_records")
    else:
        return None
    absorb(finding, (f.check.metric for f in symptoms.failures if f.seen.signal in VOLUME))
    return finding


def _about(rows: Failure) -> str:
    return f"about {round(rows.usual):,}"


def _size(rows: Failure) -> str:
    return counted(rows.seen.value, "record")


def _repeats(table: TableProfile, failure: Failure, pair: Pair | None) -> Finding:
    sample = table.sample
    firsts = np.unique(sample.key_of(sample.fields), return_index=True)[1]
    positions = np.setdiff1d(np.arange(sample.records), firsts)
    where = f" of table {table.name}" if table.name else ""
    message = (
        f"{percent(failure.share)} of records{where} ({table.repeated:,}) repeat an earlier one"
        f" ({failure.usually.replace('in none', 'none')}){segment_of(table, positions, None)}"
    )
    return Finding(message, "repeated", examples=examples_of(sample, positions, None, pair))


def _loss(
    subject: str, table: TableProfile | None, rows: Failure | None, pair: Pair | None
) -> Finding:
    size = f"has {_size(rows)}, and usually {_about(rows)}" if rows else ""
    if rows and rows.band.floor and rows.seen.value > 0.93 * rows.usual:
        start = rows.band.value_at(rows.band.floor[1], 1)
        message = f"{subject} has been shrinking slowly: it has {_size(rows)}"
        lost = percent(1 - rows.seen.value / start)
        return Finding(f"{message}, {lost} fewer than the {round(start):,} before", "slow_leak")
    if not (pair and table and pair.gone.any()) or (rows and not pair.has_matches):
        return Finding(f"{subject} {size}", "fewer_records")
    gone, share = pair.comparable_before[pair.gone], float(pair.gone.mean())
    examples = examples_of(pair.before, gone, None, pair, gone=True)
    also = f"; it {size}" if size else ""
    kept = np.flatnonzero(~pair.gone)
    # Records near the cut may have moved, so a few that remain do not hide it.
    spare = min(len(kept) // 20, len(gone) // 10)
    head, tail = (kept[spare], len(pair.gone) - 1 - kept[-1 - spare]) if len(kept) else (0, 0)
    section = section_of(pair.before, gone, None)
    if tail - spare >= 0.7 * len(gone):
        stopped = percent(1 - (tail - spare) / len(pair.gone))
        message = f"{subject} stopped at {stopped}: the last good run's final records are gone"
        return Finding(message + also, "stopped_early", examples=examples)
    lost = f"{subject} lacks {percent(share)} of the last good run's records"
    if section:
        field = section[1].partition(" = ")[0]
        message = f"{lost}, {section[0]} with {section[1]}{also}"
        return Finding(message, "section_lost", field, examples=examples)
    if pair.arrived.mean() > 0.7 * share and not rows:
        message = f"{lost} (by {listed(pair.identity)}), and has others in their place"
        return Finding(message, "replaced", examples=examples)
    where = ", from its start" if head - spare >= 0.7 * len(gone) else ""
    if not where and pair.longest_stretch_gone >= 0.7 * len(gone) > 3:
        where = ", in one stretch"
    return Finding(lost + where + also, "fewer_records", examples=examples)
