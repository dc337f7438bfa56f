"""Joins scored pairs into entities, and chooses the cut-off without labels."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scrapeqc.entities.fields import Floats, Rows

Labels = NDArray[np.int32]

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

    def where(self, chosen: NDArray[np.bool_]) -> "Links":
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
    redundant = links.records - 1 - int(average_linkage(links, _PROBE).max(initial=-1))
    share = redundant / (links.records + _FEWEST_FOR_A_PATTERN)
    cut = float(np.interp(share, (_FEW_DUPLICATES, _MANY_DUPLICATES), (_STRICT, LENIENT)))
    return average_linkage(links, cut), cut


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


def average_linkage(links: Links, cut: float) -> Labels:
    """Joins groups while the mean score between them reaches the cut, so that none chain."""
    labels = links.where(links.scores >= cut).components()
    inside = labels[links.left] == labels[links.right]
    is_doubted = np.zeros(links.records, bool)
    is_doubted[labels[links.left[inside & (links.scores < cut)]]] = True
    doubted = inside & is_doubted[labels[links.left]]
    plain = links.where(inside & ~doubted)
    joined = np.array(_agglomerate(links.where(doubted), cut), np.int32).reshape(-1, 2)
    left, right = np.append(plain.left, joined[:, 0]), np.append(plain.right, joined[:, 1])
    return Links(links.records, left, right, np.ones(len(left), np.float32)).components()


def _agglomerate(links: Links, cut: float) -> list[tuple[int, int]]:
    # Between two groups: the sum and the number of the scores that are known.
    between: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue, joined = [], []
    for one, other, score in zip(
        links.left.tolist(), links.right.tolist(), links.scores.tolist(), strict=True
    ):
        between[one][other] = between[other][one] = score, 1
        if score >= cut:
            queue.append((-score, one, other))
    heapq.heapify(queue)
    while queue:
        mean, one, other = heapq.heappop(queue)
        total, count = between[one].get(other, (0, 0))
        if not count or -mean != total / count:
            continue
        if len(between[one]) < len(between[other]):
            one, other = other, one
        joined.append((one, other))
        del between[one][other], between[other][one]
        for third, (total, count) in between.pop(other).items():
            del between[third][other]
            own_total, own_count = between[one].get(third, (0, 0))
            total, count = between[one][third] = between[third][one] = (
                total + own_total,
                count + own_count,
            )
            if total / count >= cut:
                heapq.heappush(queue, (-total / count, one, third))
    return joined
