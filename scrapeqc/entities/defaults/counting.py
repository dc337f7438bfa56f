"""How often each value of a field occurs, by record and by entity."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrapeqc.entities.columns import Column

Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Counts:
    """Each array is indexed by a value's code."""

    by_record: Integers
    by_entity: Integers
    # By entity, and at most once for each value of the normalizing field.
    normalized: Integers


def count_values(column: Column, entities: Integers, normalize_by: Column | None) -> Counts:
    filled = column.codes >= 0
    codes, owners, size = column.codes[filled], entities[filled], len(column.values)
    by_entity = normalized = _once_per(owners, codes, size)
    if normalize_by is not None and normalize_by.name != column.name:
        places = normalize_by.codes[filled]
        # Entities with no postcode do not share one.
        places = np.where(places >= 0, places, len(normalize_by.values) + owners)
        normalized = np.minimum(by_entity, _once_per(places, codes, size))
    return Counts(np.bincount(codes, minlength=size), by_entity, normalized)


def _once_per(owners: Integers, codes: Integers, size: int) -> Integers:
    pairs = np.sort(owners.astype(np.int64) * size + codes)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % size, minlength=size)
