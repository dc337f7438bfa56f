"""Joins scored pairs into entities, and chooses the cut-off without labels."""

import heapq
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scrapeqc.arrays import Floats, run_starts
from scrapeqc.entities.fields import Rows

Labels = NDArray[np.int32]
# The mean score between two groups, and a record of each.
Join = tuple[float, int, int]

# A middling pair is likelier to be one entity the more duplicates its table has.
_PROBE = 0.7
_FEW_DUPLICATES, _MANY_DUPLICATES = 0.1, 0.22
_STRICT, LENIENT, _PAIRED = 0.8, 0.5, 0.4
_MOSTLY_PAIRS = 0.55
_FEWEST_FOR_A_PATTERN = 30


class Links(NamedTuple):
    records: int
    left: Rows
    right: Rows
    scores: Floats

    def where(self, chosen: NDArray[np.bool_] | Rows) -> "Links":
        return Links(self.records, self.left[chosen], self.right[chosen], self.scores[chosen])

    def components(self) -> Labels:
        graph = coo_array(
            (np.ones(len(self.left), bool), (self.left, self.right)), shape=(self.records,) * 2
        )
        labels: Labels = connected_components(graph, directed=False)[1]
        return labels


def cluster(links: Links) -> tuple[Labels, float]:
    """A label for each record, and the cut-off that was chosen."""
    paired = _isolated_pairs(links)
    if 2 * len(paired) >= _MOSTLY_PAIRS * links.records and len(paired) >= _FEWEST_FOR_A_PATTERN:
        return _pair_off(links, max(0.9, float(np.median(paired)))), _PAIRED
    linkage = AverageLinkage(links)
    redundant = links.records - 1 - int(linkage.labels(_PROBE).max(initial=-1))
    share = redundant / (links.records + _FEWEST_FOR_A_PATTERN)
    cut = float(np.interp(share, (_FEW_DUPLICATES, _MANY_DUPLICATES), (_STRICT, LENIENT)))
    return linkage.labels(cut), cut


def _isolated_pairs(links: Links) -> Floats:
    """The scores of pairs that are each other's best match by a clear margin."""
    links = links.where(links.scores >= _PAIRED - 0.1)
    best, second = np.zeros((2, links.records), np.float32)
    ends, scores = np.concatenate([links.left, links.right]), np.tile(links.scores, 2)
    np.maximum.at(best, ends, scores)
    is_best = scores == best[ends]
    np.maximum.at(second, ends[~is_best], scores[~is_best])
    second = np.where(np.bincount(ends[is_best], minlength=links.records) > 1, best, second)
    margin = links.scores - (second[links.left] + second[links.right]) / 2
    result: Floats = links.scores[
        is_best.reshape(2, -1).all(axis=0) & (margin >= 0.1) & (links.scores >= _PAIRED)
    ]
    return result


def _pair_off(links: Links, beyond_pairs: float) -> Labels:
    """For two sources put together: a record that has its match is unlikely to have another."""
    links = links.where(links.scores >= _PAIRED)
    order, taken = np.argsort(-links.scores, kind="stable"), set[int]()
    chosen = links.scores >= beyond_pairs
    for at, left, right in zip(
        *(a.tolist() for a in (order, links.left[order], links.right[order])), strict=True
    ):
        if left not in taken and right not in taken:
            taken |= {left, right}
            chosen[at] = True
    return links.where(chosen).components()


class AverageLinkage:
    """Joins groups while the mean score between them reaches a cut-off, so that none chain."""

    def __init__(self, links: Links) -> None:
        self._links = links
        # A component only grows as the cut-off falls, so its first link and its size name it.
        self._joins: dict[tuple[int, int], list[Join]] = {}

    def labels(self, cut: float) -> Labels:
        """The cut-off is `LENIENT` or more."""
        links = self._links
        labels = links.where(links.scores >= cut).components()
        component = labels[links.left]
        inside = component == labels[links.right]
        is_doubted = np.zeros(links.records, bool)
        is_doubted[component[inside & (links.scores < cut)]] = True
        doubted = inside & is_doubted[component]
        order = np.flatnonzero(doubted)[np.argsort(component[doubted], kind="stable")]
        bounds = [*np.flatnonzero(run_starts(component[order])).tolist(), len(order)]
        ends: list[int] = []
        for start, end in pairwise(bounds):
            for mean, one, other in self._joins_among(order[start:end]):
                if mean < cut:
                    break
                ends += one, other
        plain, joined = links.where(inside & ~doubted), np.array(ends, np.int32)
        left, right = np.append(plain.left, joined[::2]), np.append(plain.right, joined[1::2])
        return Links(links.records, left, right, np.ones(len(left), np.float32)).components()

    def _joins_among(self, component: Rows) -> list[Join]:
        """Alone, a component fits in the processor's cache."""
        name = int(component[0]), len(component)
        if name not in self._joins:
            self._joins[name] = _agglomerate(self._links.where(component))
        return self._joins[name]


def _agglomerate(links: Links) -> list[Join]:
    """The best first, down to the lowest cut-off."""
    # Between two groups: the sum and the number of the scores that are known.
    between: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue, joins = [], []
    for one, other, score in zip(
        links.left.tolist(), links.right.tolist(), links.scores.tolist(), strict=True
    ):
        between[one][other] = between[other][one] = score, 1
        if score >= LENIENT:
            queue.append((-score, one, other))
    heapq.heapify(queue)
    while queue and len(between) > 1:
        priority, one, other = heapq.heappop(queue)
        if one not in between or other not in between:
            continue
        total, count = between[one][other]
        if -priority != total / count:
            continue
        if len(between[one]) < len(between[other]):
            one, other = other, one
        joins.append((-priority, one, other))
        kept, absorbed = between[one], between.pop(other)
        del kept[other], absorbed[one]
        for third, known in absorbed.items():
            if own := kept.get(third):
                known = known[0] + own[0], known[1] + own[1]
            theirs = between[third]
            del theirs[other]
            kept[third] = theirs[one] = known
            if (mean := known[0] / known[1]) >= LENIENT:
                heapq.heappush(queue, (-mean, one, third))
    return joins
