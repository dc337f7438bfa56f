"""What a field's values show that good runs hardly had."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scrapeqc.profiling.model import FieldProfile, TableProfile
from scrapeqc.profiling.sample import Sample
from scrapeqc.reading.cells import Kind
from scrapeqc.verdicts.memory import FieldMemory

# A signal, its share, the count that it is a share of, and the value or trait that it is about.
Share = tuple[str, float, int, str]

# Something counts as new where its share is this many times what it was.
_NEWLY = 3
_FEWEST_IN_A_SECTION = 8
_FAR, _FEWEST_FOR_A_RANGE = 3, 20
_HONESTLY_NEW = 0.25


def novelties(
    name: str, field: FieldProfile, known: FieldMemory, table: TableProfile, rewritten: float
) -> Iterator[Share]:
    """Shares are of all records, so that a field which few records fill does not cry wolf.

    New records bring new values honestly, so up to a point only the `rewritten` share counts.
    """

    def doubted(gain: float) -> float:
        return max(min(gain / whole, rewritten), gain / whole - _HONESTLY_NEW)

    last, whole = known.last, max(field.sampled, table.sample.records)
    others = field.values - field.types.get(last.type or "", 0)
    yield "other_type", others / max(field.values, table.rows), table.rows, last.type or ""

    gains = [(0.0, "")]
    for label, count in field.common.items():
        if count > 1:
            gains.append((_excess(count, known.values.get(label, 0) * field.sampled), label))
    gain, label = max(gains)
    yield "new_value", doubted(gain), whole, label

    yield "new_shape", doubted(max(trait_gains(field, known).values(), default=0)), whole, ""

    lost = [
        (share * last.sampled, label)
        for label, share in known.lasting_values().items()
        if share * field.sampled >= _FEWEST_IN_A_SECTION and label not in field.common
    ]
    held, label = max(lost, default=(0, ""))
    before = max(last.sampled, table.sample.records)
    yield "lost_value", held / before, before, label

    if (
        last.type == "number"
        and last.quantiles
        and last.sampled >= _FEWEST_FOR_A_RANGE
        and name in table.sample.lines
    ):
        yield "far_out", doubted(int(far_out(name, last, table.sample).sum())), whole, ""


def trait_gains(field: FieldProfile, known: FieldMemory) -> dict[tuple[bool, str], float]:
    """How many more values than usual have a trait (True) or lack it (False)."""
    gains, values = {}, field.sampled
    for trait in known.traits | field.traits:
        count, (low, high) = field.traits.get(trait, 0), known.traits.get(trait, (0, 0))
        if count > high * values:
            gains[True, trait] = _excess(count, high * values)
        elif count < low * values:
            gains[False, trait] = _excess(values - count, values - low * values)
    return gains


def far_out(name: str, last: FieldProfile, sample: Sample) -> NDArray[np.bool_]:
    line, (low, *_, high) = sample.lines[name], last.quantiles
    reach = _FAR * (high - low) + 0.1 * max(abs(low), abs(high)) or math.inf
    sizes = sample.sizes[line].astype(float)
    numbers = sample.kinds[line] == Kind.NUMBER.value
    far: NDArray[np.bool_] = numbers & ((sizes < low - reach) | (sizes > high + reach))
    return far


def _excess(count: float, usual: float) -> float:
    return count - usual if count > _NEWLY * usual else 0
