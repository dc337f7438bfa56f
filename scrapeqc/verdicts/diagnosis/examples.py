"""Where in a run something happened: example records, and the segment that they share."""

import numpy as np

from scrapeqc.profiling.model import TableProfile
from scrapeqc.profiling.sample import Sample, label_of
from scrapeqc.verdicts.pairs import Pair, Positions
from scrapeqc.verdicts.results import Example
from scrapeqc.wording import listed, percent

_EXAMPLES = 3
_FEWEST_FOR_A_SEGMENT = 5
_MOST_VALUES_IN_A_SEGMENT = 3


def label_at(sample: Sample, field: str, position: int) -> str | None:
    line = sample.lines.get(field)
    if line is None or not sample.kinds[line, position]:
        return None
    return label_of(sample.kinds[line, position], sample.texts[line][position])


def examples_of(
    sample: Sample, positions: Positions, field: str | None, pair: Pair | None, gone: bool = False
) -> list[Example]:
    """Records that have a last good version come first."""
    earlier = (
        dict(zip(pair.new.tolist(), pair.old.tolist(), strict=True)) if pair and not gone else {}
    )
    examples = []
    for position in sorted(positions.tolist(), key=lambda at: at not in earlier)[:_EXAMPLES]:
        row = int(sample.rows[position])
        labels = [label_at(sample, name, position) for name in pair.identity] if pair else []
        example = Example(
            ", ".join(filter(None, labels)) or f"record {row + 1:,}", None if gone else row
        )
        if field is not None:
            example.field, example.value = field, label_at(sample, field, position)
            if pair and position in earlier:
                example.before = label_at(pair.before, field, earlier[position])
        examples.append(example)
    return examples


def segment_of(table: TableProfile, positions: Positions, but: str | None) -> str:
    """The end of a sentence about these sampled records, or nothing if they are scattered."""
    sample = table.sample
    if not _FEWEST_FOR_A_SEGMENT <= len(positions) < 0.9 * sample.records:
        return ""
    rows = sample.rows[positions]
    ends = np.cumsum([count for _, count in table.files])
    files = np.unique(np.searchsorted(ends, rows, "right"))
    if len(files) == 1 and files[0] < len(table.files) > 1:
        name, count = table.files[files[0]]
        if _is_telling(count / table.rows, len(rows)):
            return f", all in {name}"
    if section := section_of(sample, positions, but):
        return f", {section[0]} with {section[1]}"
    start, end = int(rows.min()), int(rows.max()) + 1
    if _is_telling((end - start) / table.rows, len(rows) - 2):
        if positions.max() >= sample.records - 2:
            return f", all in the last {percent(1 - start / table.rows)} of the run"
        if positions.min() <= 1:
            return f", all in the first {percent(end / table.rows)} of the run"
        if len(positions) >= 0.5 * (positions.max() - positions.min()):
            return f", all between records {start + 1:,} and {end:,}"
    return ""


def section_of(sample: Sample, positions: Positions, but: str | None) -> tuple[str, str] | None:
    """("all", "category = Shoes"), if a few values of one field nearly mark out the records."""
    best, section = 0.5, None
    for field, keys in zip(sample.fields, sample.keys, strict=True):
        values, firsts, counts = np.unique(keys[positions], return_index=True, return_counts=True)
        top = np.argsort(-counts)[:_MOST_VALUES_IN_A_SEGMENT]
        top = top[(counts[top] >= max(3, 0.1 * len(positions))) & (values[top] != 0)]
        covered, holders = int(counts[top].sum()), int(np.isin(keys, values[top]).sum())
        if field == but or covered < 0.9 * len(positions):
            continue
        fit = covered / holders * covered / len(positions) - 0.02 * len(top)
        if fit > best and _is_telling(holders / sample.records, covered - len(top)):
            labels = [label_at(sample, field, positions[first]) or "" for first in firsts[top]]
            how_many = "all" if covered == len(positions) else "nearly all"
            best, section = fit, (how_many, f"{field} = {listed(labels, joiner='or')}")
    return section


def _is_telling(share: float, records: int) -> bool:
    """Whether so many records would hardly all fall into that share of the run by chance."""
    return share <= 0.8 and share ** max(1, records) < 1e-4
