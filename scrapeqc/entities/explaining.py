"""Groups of records as people review them: side by side, with why they matched."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import distinct
from scrapeqc.entities.clustering import Labels, Links
from scrapeqc.entities.columns import Column
from scrapeqc.entities.fields import Rows
from scrapeqc.entities.matching import Matcher
from scrapeqc.entities.model import Default, Group, Reason, Split
from scrapeqc.entities.remembering import Labeller
from scrapeqc.wording import listed, printable

MOST_GROUPS, _MOST_SPLITS = 1_000, 100
_MOST_RECORDS, _MOST_FIELDS = 20, 40


class Explainer:
    def __init__(
        self,
        columns: Sequence[Column],
        matcher: Matcher,
        labeller: Labeller,
        defaults: Sequence[Default],
    ) -> None:
        self._columns, self._matcher = columns, matcher
        self._labeller, self._defaults = labeller, defaults

    def sure(self, labels: Labels) -> tuple[list[Group], int]:
        """The largest groups first, and how many there are."""
        sizes = np.bincount(labels)
        largest = np.argsort(-sizes, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(sizes > 1))]
        return self._groups(_members(labels, largest)), int(np.count_nonzero(sizes > 1))

    def possible(
        self, labels: Labels, links: Links, different: Sequence[tuple[int, int]]
    ) -> tuple[list[Group], int]:
        """The best pair between each two entities, the likeliest first."""
        refused = np.array(different, np.intp).reshape(-1, 2)
        between = _between(labels, links.left, links.right)
        is_open = (labels[links.left] != labels[links.right]) & ~np.isin(
            between, _between(labels, *refused.T)
        )
        links, between = links.where(is_open), between[is_open]
        order = np.argsort(-links.scores, kind="stable")
        best = order[np.sort(np.unique(between[order], return_index=True)[1])]
        pairs = np.column_stack([links.left, links.right])[best[:MOST_GROUPS]]
        return self._groups(list(pairs)), len(best)

    def splits(self, before: Labels, after: Labels) -> list[Split]:
        pieces = before[distinct(before.astype(np.int64) << 32 | after)[0]]
        splits: list[Split] = []
        for rows in _members(before, np.flatnonzero(np.bincount(pieces) > 1)[: 10 * _MOST_SPLITS]):
            if len(splits) < _MOST_SPLITS and (values := self._shared_defaults(rows, after[rows])):
                own = np.unique(after[rows])[:_MOST_RECORDS]
                splits.append(
                    Split(self._groups([rows[after[rows] == label] for label in own]), values)
                )
        return splits

    def _shared_defaults(self, rows: Rows, parts: Labels) -> list[tuple[str, str]]:
        wanted, shared = {(default.field, default.value) for default in self._defaults}, []
        fields = {field for field, _ in wanted}
        for column in (column for column in self._columns if column.name in fields):
            held = {
                (column.text_at(row), part)
                for row, part in zip(rows[:200], parts[:200], strict=True)
            }
            texts = [text for text, _ in held if (column.name, text) in wanted]
            shared += [(column.name, text) for text in sorted(set(texts)) if texts.count(text) > 1]
        return shared

    def _groups(self, members: Sequence[Rows]) -> list[Group]:
        """Each is explained by its first record beside its last."""
        left, right = (np.array([rows[end] for rows in members], np.intp) for end in (0, -1))
        pairs, scores = self._matcher.agreement(left, right), np.ones(len(members), np.float32)
        if self._matcher.scorer:
            scores, pairs = self._matcher.score(pairs, left, right, self._defaults)
        groups = []
        for rows, score, similarities in zip(
            members, scores.tolist(), pairs.similarity.T.tolist(), strict=True
        ):
            compared = zip(self._matcher.fields, similarities, strict=True)
            reasons = [
                Reason(field.name, round(s, 2) if s == 1 else min(0.99, round(s, 2)))
                for field, s in compared
                if s >= 0
            ]
            shown = rows[:_MOST_RECORDS].tolist()
            groups.append(
                Group(
                    size=len(rows),
                    rows=shown,
                    labels=list(map(self._labeller.label, shown)),
                    records=list(map(self._record, shown)),
                    score=round(score, 3),
                    reasons=reasons,
                    why=_why(reasons),
                )
            )
        return groups

    def _record(self, row: int) -> dict[str, str]:
        return {
            column.name: printable(column.text_at(row), 300)
            for column in self._columns[:_MOST_FIELDS]
        }


def _members(labels: Labels, wanted: Rows) -> list[Rows]:
    rows = np.flatnonzero(np.isin(labels, wanted))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    starts, ends = (np.searchsorted(labels[rows], wanted, side) for side in ("left", "right"))
    return [rows[start:end] for start, end in zip(starts, ends, strict=True)]


def _between(labels: Labels, left: Rows, right: Rows) -> NDArray[np.int64]:
    one, other = labels[left].astype(np.int64), labels[right].astype(np.int64)
    result: NDArray[np.int64] = np.minimum(one, other) << 32 | np.maximum(one, other)
    return result


def _why(reasons: Sequence[Reason]) -> str:
    ranges = {"the same": (1, 2), "similar": (0.5, 1), "different": (0, 0.5)}
    clauses = [
        f"{word} {listed(fields, 4)}"
        for word, (low, high) in ranges.items()
        if (fields := [reason.field for reason in reasons if low <= reason.similarity < high])
    ]
    return f"They have {'; '.join(clauses)}." if clauses else "They have no field in common."
