"""What a field's values are like, from a bounded sample of them."""

import re

import numpy as np

from scrapeqc.entities.columns import Column
from scrapeqc.entities.defaults.counting import Integers

_SAMPLE = 1000


class Peers:
    def __init__(self, column: Column, counts: Integers) -> None:
        self.name = column.name
        self.distinct = len(counts)
        self.entities = int(counts.sum())
        self.single_share = float((counts == 1).mean())
        self.second_count = int(np.sort(counts)[-2:][0])
        self.typical_count = float(np.median(counts))
        self.sample = [value.strip() for value in column.values[:: 1 + self.distinct // _SAMPLE]]
        self._shares: dict[str, float] = {}

    def share(self, pattern: str) -> float:
        """The share of the distinct values that match as a whole."""
        if pattern not in self._shares:
            matches = map(re.compile(pattern, re.DOTALL).fullmatch, self.sample)
            self._shares[pattern] = sum(map(bool, matches)) / len(self.sample)
        return self._shares[pattern]

    def count(self, pattern: str) -> int:
        return round(self.share(pattern) * self.distinct)
