from itertools import combinations
from statistics import mean

import numpy as np
import pytest

from scrapeqc.entities.clustering import AverageLinkage, Links


def by_definition(records, scores, cut):
    groups = [{record} for record in range(records)]
    while True:
        means = [
            (mean(known), one, other)
            for one, other in combinations(groups, 2)
            if (known := [s for pair, s in scores.items() if one & {*pair} and other & {*pair}])
        ]
        best, one, other = max(means, default=(0, None, None), key=lambda found: found[0])
        if best < cut:
            return sorted(map(sorted, groups))
        groups.remove(other)
        one |= other


@pytest.mark.parametrize("seed", range(20))
def test_one_linkage_serves_every_cut_off(seed):
    chance, records = np.random.default_rng(seed), 16
    pairs = [pair for pair in combinations(range(records), 2) if chance.random() < 0.22]
    scores = chance.random(len(pairs), np.float32)
    linkage = AverageLinkage(Links(records, *np.array(pairs).T, scores))
    for cut in (0.7, 0.5, 0.8, 0.62):
        labels = linkage.labels(cut)
        groups = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
        assert groups == by_definition(records, dict(zip(pairs, scores.tolist(), strict=True)), cut)
