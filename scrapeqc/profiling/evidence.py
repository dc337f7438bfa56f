"""What a field's sampled values show beyond their count, distinct count and average."""

from collections import Counter

import numpy as np

from scrapeqc.profiling.model import QUANTILES, FieldProfile
from scrapeqc.profiling.sample import label_of
from scrapeqc.profiling.sampling import Values
from scrapeqc.profiling.shapes import count_traits
from scrapeqc.reading.cells import Kind

_ALWAYS_LISTED, _MOST_LISTED = 5, 60
_LEAST_SHARE = 0.008


def add_evidence(field: FieldProfile, values: Values, traits: Counter[str]) -> None:
    field.sampled = len(values.rows)
    if not field.sampled or field.type is None:
        return
    least = max(2, _LEAST_SHARE * field.sampled)
    _, firsts, counts = np.unique(values.keys, return_index=True, return_counts=True)
    for rank, at in enumerate(np.argsort(-counts, kind="stable")[:_MOST_LISTED].tolist()):
        if rank < _ALWAYS_LISTED or counts[at] >= least:
            first = firsts[at]
            label = label_of(values.kinds[first], values.texts[first])
            field.common.setdefault(label, int(counts[at]))
    own = values.where(values.kinds == Kind[field.type.upper()].value)
    if len(own.rows) and field.type != "boolean":
        positions = np.array(QUANTILES) * (len(own.rows) - 1) / 100
        field.quantiles = np.sort(own.sizes)[positions.round().astype(int)].tolist()
    field.traits = {t: n for t, n in sorted(traits.items()) if n >= least or t[0] != "="}


def traits_of(values: Values) -> Counter[str]:
    traits = count_traits(values.where(values.kinds >= Kind.TEXT.value).texts)
    numbers = values.sizes[values.kinds == Kind.NUMBER.value]
    traits["#negative"] = int(np.count_nonzero(numbers < 0))
    traits["#a fraction"] = int(np.count_nonzero(numbers % 1))
    return +traits
