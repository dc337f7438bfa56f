"""Finds where a fault makes sense, and writes a copy that has it."""

import itertools
import random
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from scrapeqc.drill.copies import BLOCK_BYTES, Copy
from scrapeqc.drill.faults import Fault, Target
from scrapeqc.wording import percent

_LEAST_VARIETY = 0.5


def aim(
    fault: Fault, copies: Sequence[Copy], chance: random.Random, used: Collection[str] = ()
) -> Target | None:
    """A table and fields that suit the fault, if there are any; those not yet `used`, by choice."""
    targets = []
    for copy in copies:
        if fault.needs is None and copy.rows > 1:
            targets.append(Target(copy, []))
        suited = [
            column
            for column in copy.columns
            if fault.needs in column.traits
            and (column.variety >= _LEAST_VARIETY or not fault.needs_variety)
        ]
        # Fields that change places are neighbours in one object.
        for at in range(len(suited) - fault.fields + 1):
            columns = suited[at : at + fault.fields]
            if len({column.path[:-1] for column in columns}) == 1:
                targets.append(Target(copy, columns))
    fresh = [t for t in targets if not any(column.name in used for column in t.columns)]
    return chance.choice(fresh or targets) if targets else None


def describe(fault: Fault, target: Target, share: float) -> str:
    names = [column.name for column in target.columns]
    text = fault.description.format(*names, share=percent(share))
    return text if names or target.copy.table is None else f"{text} (table {target.copy.table})"


def write_broken(
    fault: Fault, target: Target, share: float, chance: random.Random, path: Path
) -> None:
    """Lines that the fault does not reach are passed on unparsed, which keeps large runs quick."""
    change, reached = fault.start(target), _reached(fault, target.copy.rows, share, chance)
    with target.copy.path.open("rb", BLOCK_BYTES) as source, path.open("wb") as file:
        while lines := source.readlines(BLOCK_BYTES):
            if places := list(itertools.compress(range(len(lines)), reached)):
                for at, line in zip(places, change([lines[at] for at in places]), strict=True):
                    lines[at] = line
            file.write(b"".join(lines))


def _reached(fault: Fault, rows: int, share: float, chance: random.Random) -> Iterator[bool]:
    """Whether the fault reaches each row, up to the last that it does."""
    left = max(1, round(share * rows))
    if fault.where == "scattered":
        return _scattered(rows, left, chance)
    first = chance.randint(0, rows - left) if fault.where == "stretch" else rows - left
    return itertools.chain(itertools.repeat(False, first), itertools.repeat(True, left))


def _scattered(rows: int, left: int, chance: random.Random) -> Iterator[bool]:
    while left and rows:
        is_reached = chance.random() * rows < left
        yield is_reached
        rows, left = rows - 1, left - is_reached
