"""Which of a field's values stand for missing data."""

from collections.abc import Sequence

import numpy as np

from scrapeqc.entities.columns import Column
from scrapeqc.entities.defaults.counting import Integers


def find_placeholders(column: Column, counts: Integers, table: Sequence[Column]) -> dict[int, str]:
    known = {"?", "-", "n/a", "unknown", "missing", "01/01/1900", "1900-01-01"}
    commonest = np.argsort(-counts, kind="stable")[:200].tolist()
    return {c: "It is a way to write that data is missing." for c in commonest if column.values[c].lower() in known}
