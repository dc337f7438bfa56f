"""Applies what people said of pairs of records to a later run."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scrapeqc.entities.clustering import Labels, Links
from scrapeqc.entities.columns import Column
from scrapeqc.entities.model import EntityMemory
from scrapeqc.wording import printable

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Labeller:
    """Gives a record a label that it keeps from run to run."""

    def __init__(self, columns: Sequence[Column], identity: Sequence[Column]) -> None:
        self._identity = identity
        self._lasting = sorted(filter(_is_lasting, columns), key=lambda c: c.name) or list(columns)

    def label(self, row: int) -> str:
        if own := [text for column in self._identity if (text := column.text_at(row))]:
            return printable(", ".join(own), 400)
        content = "\0".join(f"{c.name}={text}" for c in self._lasting if (text := c.text_at(row)))
        return hashlib.blake2b(content.encode(errors="replace"), digest_size=8).hexdigest()


def _is_lasting(column: Column) -> bool:
    """Prices, counts and dates change while the record stays the same."""
    numbers = column.numbers[:50]
    is_amount = bool((numbers % 1 > 0).any() or (np.abs(numbers) < 1000).any())
    return not is_amount and not any(map(_DATE.match, column.values[:5]))


class Remembered:
    def __init__(self, memory: EntityMemory, labeller: Labeller, records: int) -> None:
        named = {label for pair in memory.same + memory.different for label in pair}
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row in range(records if named else 0):
            if (label := labeller.label(row)) in named:
                self._rows[label].append(row)
        self._same, self.different = (
            list(self._pairs(memory.same)),
            list(self._pairs(memory.different)),
        )

    def _pairs(self, labels: Iterable[tuple[str, str]]) -> Iterable[tuple[int, int]]:
        for one, other in labels:
            yield from (
                (a, b) for a in self._rows[one][:30] for b in self._rows[other][:30] if a != b
            )

    def apply(self, labels: Labels) -> Labels:
        """Of two records that are not the same, the later one leaves its entity."""
        labels = self._part(labels.copy())
        ends = labels[np.array(self._same, np.intp).reshape(-1, 2)]
        links = Links(
            int(labels.max(initial=-1)) + 1, ends[:, 0], ends[:, 1], np.ones(len(ends), np.float32)
        )
        return self._part(links.components()[labels]) if self._same else labels

    def _part(self, labels: Labels) -> Labels:
        free = int(labels.max(initial=-1)) + 1
        for pair in sorted(self.different, key=max):
            if labels[pair[0]] == labels[pair[1]]:
                labels[max(pair)], free = free, free + 1
        return labels
