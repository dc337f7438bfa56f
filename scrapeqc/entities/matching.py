"""Finds a table's entities, with or without its default values."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from scrapeqc.arrays import Floats, distinct_in_order
from scrapeqc.entities.blocking import candidate_pairs, distinct_pairs
from scrapeqc.entities.clustering import LENIENT, Labels, Links, cluster
from scrapeqc.entities.columns import Codes, Column
from scrapeqc.entities.fields import Compared, Rows
from scrapeqc.entities.model import Default
from scrapeqc.entities.scoring import Agreement, Scorer, agreement
from scrapeqc.entities.spelling import mix

Progress = Callable[[str, float], None]

_MOST_FIELDS = 60
_PAIRS_AT_ONCE = 100_000
# The most for a pair that has only a name and a default value in common.
_BARE = 0.46
# A pair is worth a look from this score, or from this far below a lower cut-off.
_POSSIBLE, _POSSIBLE_MARGIN = 0.45, 0.1


class Match(NamedTuple):
    # For each record.
    labels: Labels
    # Pairs of rows, in different entities, that may be one all the same.
    possible: Links


def equal_records(codes: Sequence[Codes], records: int) -> tuple[Rows, Labels]:
    """The first of each set of equal records, and each record's set. Empty ones equal none."""
    keys, is_filled = np.zeros(records, np.uint64), np.zeros(records, bool)
    for own in codes:
        keys, is_filled = mix(keys + own.astype(np.uint64)), is_filled | (own >= 0)
    keys[~is_filled] = np.flatnonzero(~is_filled)
    return distinct_in_order(keys)


class Matcher:
    def __init__(
        self, columns: Sequence[Column], records: int, progress: Progress, is_exact: bool
    ) -> None:
        progress("Reading the fields", 0.15)
        self._columns = {column.name: column for column in columns}
        fields = [Compared(column, is_exact) for column in columns if column.values]
        self._rows, self._set_of_record = equal_records([field.codes for field in fields], records)
        for field in fields:
            field.count(self._rows)
        kept = sorted(fields, key=lambda field: (not field.is_identifying, -field.variety))[
            :_MOST_FIELDS
        ]
        self.fields = [field for field in fields if field in kept and field.distinct]
        self.scorer: Scorer | None = None
        self._codes_of = cache(self._find_codes)
        if len(self._rows) > 1 and any(field.is_identifying for field in self.fields):
            progress("Finding similar records", 0.3)
            self._left, self._right = candidate_pairs(self.fields, self._rows)
            progress("Comparing them", 0.5)
            self._agreement = self.agreement(self._rows[self._left], self._rows[self._right])
            self.scorer = Scorer(self.fields, self._agreement)
            self._close_triangles(self.scorer)

    def agreement(self, left: Rows, right: Rows) -> Agreement:
        return agreement(self.fields, left, right)

    def _close_triangles(self, scorer: Scorer) -> None:
        """Compare records that match the same third one, or they would be joined unseen."""
        scores, count = scorer.score(self._agreement), len(self._rows)
        strong = scores >= LENIENT
        ends = (
            np.append(self._left[strong], self._right[strong]),
            np.append(self._right[strong], self._left[strong]),
        )
        degrees = np.bincount(ends[0], minlength=count)
        # Records with very many matches are passed over, so that the work stays linear.
        budget = 200_000 + 4 * count
        work = np.cumsum(np.sort(degrees) ** 2)
        most = np.sort(degrees)[max(0, int(np.searchsorted(work, budget)) - 1)]
        through = degrees[ends[1]] < most + (work[-1] < budget)
        graph = coo_array(
            (np.ones(through.sum(), np.int32), (ends[0][through], ends[1][through])),
            shape=(count, count),
        ).tocsr()
        closed = (graph @ graph.T).tocoo()
        left, right = distinct_pairs(closed.row, closed.col)
        known = self._left.astype(np.int64) << 32 | self._right
        is_new = ~np.isin(left.astype(np.int64) << 32 | right, known, assume_unique=True)
        left, right = left[is_new], right[is_new]
        added = self.agreement(self._rows[left], self._rows[right])
        self._left, self._right = np.append(self._left, left), np.append(self._right, right)
        self._agreement = self._agreement.followed_by(added)

    def match(self, defaults: Sequence[Default] = ()) -> Match:
        if self.scorer is None:
            nowhere = self._rows[:0]
            return Match(self._set_of_record, Links(0, nowhere, nowhere, np.zeros(0, np.float32)))
        left, right = self._rows[self._left], self._rows[self._right]
        scores = self._scores(self._agreement.where, left, right, defaults)
        links = Links(len(self._rows), self._left, self._right, scores)
        labels, cut = cluster(links)
        doubtful = (scores >= min(_POSSIBLE, cut - _POSSIBLE_MARGIN)) & (
            labels[self._left] != labels[self._right]
        )
        possible = Links(len(self._set_of_record), left, right, scores).where(doubtful)
        labels = labels[self._set_of_record]
        if defaults:
            # Equal records were set aside as one, but they too may rest on a default value.
            twins = np.flatnonzero(self._rows[self._set_of_record] != np.arange(len(labels)))
            own_scores = self._scores(
                lambda s: self.agreement(twins[s], twins[s]), twins, twins, defaults
            )
            apart = twins[own_scores == np.float32(_BARE)]
            labels[apart] = len(self._rows) + np.arange(len(apart))
        return Match(labels, possible)

    def _scores(
        self,
        pairs: Callable[[slice], Agreement],
        left: Rows,
        right: Rows,
        defaults: Sequence[Default],
    ) -> Floats:
        spans = (slice(at, at + _PAIRS_AT_ONCE) for at in range(0, len(left) or 1, _PAIRS_AT_ONCE))
        return np.concatenate([self.score(pairs(s), left[s], right[s], defaults)[0] for s in spans])

    def _find_codes(
        self, field: Compared, defaults: tuple[tuple[str, str], ...]
    ) -> tuple[Codes, Codes]:
        """Of the placeholders among a field's default values, and of all of them."""
        kinds, values = dict(defaults), self._columns[field.name].values
        found = values.positions(kinds)
        placeholders = [at for at in found if kinds[values[at]] == "placeholder"]
        return field.code_of_value[placeholders], field.code_of_value[found]

    def score(
        self, pairs: Agreement, left: Rows, right: Rows, defaults: Sequence[Default]
    ) -> tuple[Floats, Agreement]:
        """Scores without the default values, and what is left to agree on."""
        assert self.scorer
        similarity = pairs.similarity.copy() if defaults else pairs.similarity
        leaned_on_default = np.zeros(len(left), bool)
        for line, field in enumerate(self.fields):
            if own := tuple((d.value, d.kind) for d in defaults if d.field == field.name):
                one, other = field.codes[left], field.codes[right]
                placeholders, any_default = self._codes_of(field, own)
                is_missing = np.isin(one, placeholders) | np.isin(other, placeholders)
                # A common value is real: two records that differ in it do differ.
                is_shared = (one == other) & np.isin(one, any_default)
                similarity[line, is_missing | is_shared] = np.nan
                leaned_on_default |= (
                    is_shared & (field.is_identifying or is_missing) & (line != self.scorer.lead)
                )
        remaining = Agreement(similarity, pairs.rarity)
        scores = self.scorer.score(remaining)
        # A name alone is not enough where all that stood beside it was a default value.
        is_bare = (similarity[self.scorer.identifying] >= 0.5).sum(axis=0) <= 1
        scores[leaned_on_default & is_bare] = scores[leaned_on_default & is_bare].clip(max=_BARE)
        return scores, remaining
