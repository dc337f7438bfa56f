"""Scores pairs of records, with weights for their fields that come from the table itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrapeqc.arrays import Floats, Mask
from scrapeqc.entities.fields import Compared, Rows, Sort

_SORT_WEIGHTS = {Sort.TEXT: 1, Sort.CODE: 1, Sort.LIST: 0.3, Sort.QUANTITY: 0.3, Sort.PROSE: 0.1}
_LEAD_WEIGHT = 1.2
# How often a field is expected to agree for one entity. A record's own id is often another.
_RELIABLE, _OWN_ID = 0.8, 0.3
_NEAR, _FEWEST_VARIANTS = 0.6, 3
_MOST_PAIRS_LEARNED_FROM = 100_000
_NAMES_A_VARIANT = re.compile(r"(?i)(^|[^a-z])(size|colou?r|variant|taille|größe|talla)s?$")


@dataclass(frozen=True)
class Agreement:
    """Matrices with a line for each field and a column for each pair."""

    similarity: Floats
    # From 0.5 to 1: how much agreeing on the pair's values says, for that field.
    rarity: Floats

    def where(self, pairs: Rows | slice) -> "Agreement":
        return Agreement(self.similarity[:, pairs], self.rarity[:, pairs])

    def followed_by(self, other: "Agreement") -> "Agreement":
        return Agreement(
            np.hstack([self.similarity, other.similarity]), np.hstack([self.rarity, other.rarity])
        )


def agreement(fields: Sequence[Compared], left: Rows, right: Rows) -> Agreement:
    similarity = np.empty((len(fields), len(left)), np.float32)
    rarity = np.empty_like(similarity)
    for line, field in enumerate(fields):
        one, other = field.codes[left], field.codes[right]
        similarity[line] = field.similarity(one, other)
        surprisal = np.append(field.surprisal, np.float32(0)) / np.log1p(field.variety)
        rarity[line] = 0.5 + 0.5 * np.minimum(1, np.minimum(surprisal[one], surprisal[other]))
    return Agreement(similarity, rarity)


class Scorer:
    """A score is the evidence for a match, as a share of the evidence for and against it."""

    def __init__(self, fields: Sequence[Compared], candidates: Agreement) -> None:
        self._fields = fields
        self.identifying = np.array([field.is_identifying for field in fields])
        self._strengths = np.array(list(map(_strength, fields)), np.float32)
        # Tables put first what a record is called.
        named = [at for at, f in enumerate(fields) if f.is_identifying and f.sort is Sort.TEXT]
        self.lead = named[0] if named else int(np.argmax(self._strengths * self.identifying))
        self._strengths[self.lead] = _LEAD_WEIGHT
        self._trust = np.ones(len(fields), np.float32)
        self._variants = np.zeros(len(fields), bool)
        step = 1 + candidates.similarity.shape[1] // _MOST_PAIRS_LEARNED_FROM
        some = candidates.where(slice(None, None, step))
        for _ in range(3):
            self._trust = self._learn_trust(some, fields[0].records / step)
        self._variants = self._learn_variants(some)

    @property
    def weights(self) -> Floats:
        return self._strengths * self._trust

    def score(self, pairs: Agreement) -> Floats:
        scores = np.empty(pairs.similarity.shape[1], np.float32)
        for start in range(0, len(scores), _MOST_PAIRS_LEARNED_FROM):
            span = slice(start, start + _MOST_PAIRS_LEARNED_FROM)
            some = pairs.where(span)
            support, doubt = self._sides(some)
            total = support.sum(axis=0)
            # Any number of categories and quantities agree by chance.
            grounds = np.minimum(1, support[self.identifying].sum(axis=0) / 0.25)
            scores[span] = (
                total / (total + doubt.sum(axis=0) + 1e-6) * grounds * ~self._are_variants(some)
            )
        return scores

    def _sides(self, pairs: Agreement) -> tuple[Floats, Floats]:
        """An unreliable field says little against a match, but its full agreement still counts."""
        similarity, trust = np.fmax(pairs.similarity, 0), self._trust[:, None]
        support = (
            similarity * pairs.rarity * self._strengths[:, None] * np.maximum(trust, similarity**2)
        )
        return support, np.fmax(1 - pairs.similarity, 0) * self.weights[:, None]

    def _learn_trust(self, pairs: Agreement, records: float) -> Floats:
        """From how well each field agrees in the pairs that the other fields show to match."""
        support, doubt = self._sides(pairs)
        others = support.sum(axis=0) - support
        score = others / (others + doubt.sum(axis=0) - doubt + 1e-6)
        sure = (
            (score >= _RELIABLE)
            & (pairs.similarity[self.lead] >= _RELIABLE)
            & ~np.isnan(pairs.similarity)
        )
        prior = np.array(
            [_OWN_ID if f.is_unique and f.sort is Sort.CODE else _RELIABLE for f in self._fields]
        )
        # Where duplicates are few, most such pairs are not duplicates, and the prior must stand.
        weight = 3 + 0.05 * records
        reliability = (np.where(sure, pairs.similarity, 0).sum(axis=1) + weight * prior) / (
            sure.sum(axis=1) + weight
        )
        reliability[self.lead] = 1
        trust: Floats = np.minimum(1, reliability / _RELIABLE).astype(np.float32) ** 2
        return trust

    def _learn_variants(self, pairs: Agreement) -> Mask:
        """The fields that tell variants apart, such as sizes.

        Variants are written from one template, so where such a field differs all text is equal
        to the letter. Duplicates from two sources differ in their text too.
        """
        fields = self._fields
        is_text = [f.sort not in (Sort.CODE, Sort.QUANTITY) and not f.is_category for f in fields]
        is_alike = ~(pairs.similarity[is_text] < 1).any(axis=0)
        is_near = (self.score(pairs) >= _NEAR) & ~self._have_same_codes(pairs)
        differs = (pairs.similarity < 0.5) & is_near
        templated = (differs & is_alike).sum(axis=1)
        is_templated = (templated > 0.6 * differs.sum(axis=1)) & (templated >= _FEWEST_VARIANTS)
        variants: Mask = (
            is_templated & [field.is_category for field in fields] | self._named_variants()
        )
        variants[self.lead] = False
        return variants

    def _named_variants(self) -> Mask:
        return np.array([bool(_NAMES_A_VARIANT.search(field.name)) for field in self._fields])

    def _have_same_codes(self, pairs: Agreement) -> Mask:
        """One product that is listed in two categories keeps its id."""
        codes = pairs.similarity[self.identifying & [f.sort is Sort.CODE for f in self._fields]]
        same: Mask = (codes == 1).any(axis=0) & ~(codes < 1).any(axis=0)
        return same

    def _are_variants(self, pairs: Agreement) -> Mask:
        named = (pairs.similarity[self._variants & self._named_variants()] < 0.7).any(axis=0)
        learned = (pairs.similarity[self._variants] < 0.5).any(axis=0)
        variants: Mask = named | (learned & ~self._have_same_codes(pairs))
        return variants


def _strength(field: Compared) -> float:
    """Near 1 where the field alone would tell the records apart."""
    share = np.log(np.sqrt(field.variety * field.distinct) + 0.2) / np.log(field.records + 1)
    return float(share**2 * _SORT_WEIGHTS[field.sort])
