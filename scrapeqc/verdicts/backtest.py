"""Shows which past runs an edit of the thresholds would have judged differently."""

from collections.abc import Collection, Sequence
from typing import Literal

import msgspec

from scrapeqc.errors import InputError
from scrapeqc.profiling.model import Profile
from scrapeqc.verdicts.judging import judge
from scrapeqc.verdicts.thresholds import Thresholds
from scrapeqc.verdicts.training import Trainer

REPLAYED_RUNS = 30


class Replay(msgspec.Struct):
    position: int
    before: Literal["OK", "QC_FAIL"]
    after: Literal["OK", "QC_FAIL"]
    # The first finding under the proposed edits, or else under the current ones.
    message: str | None

    @property
    def changed(self) -> bool:
        return self.before != self.after


def backtest(
    profiles: Sequence[Profile],
    good: Sequence[bool],
    *,
    current: Thresholds,
    proposed: Thresholds,
    accepted: Collection[int] = (),
) -> list[Replay]:
    """Judge each of the latest runs, oldest first, by what the good runs before it teach.

    Only the edits of `current` and `proposed` are used, since what they learned includes these
    very runs. A run with no good run before it meets no thresholds.
    """
    if len(profiles) != len(good):
        raise InputError(f"`good` has {len(good)} marks for {len(profiles)} profiles")
    replays = []
    trainer, learned, learned_from = Trainer(), None, 0
    for position in range(len(profiles))[-REPLAYED_RUNS:]:
        teachers = [earlier for earlier in range(position) if good[earlier]]
        if len(teachers) > learned_from:
            marked = [at for at, earlier in enumerate(teachers) if earlier in accepted]
            learned = trainer.train([profiles[earlier] for earlier in teachers], accepted=marked)
            learned_from = len(teachers)
        before, after = (
            judge(profiles[position], learned and learned.with_edits(t.edits, t.ignored_fields))
            for t in (current, proposed)
        )
        findings = after.findings or before.findings
        message = findings[0].message if findings else None
        replays.append(Replay(position, before.status, after.status, message))
    return replays
