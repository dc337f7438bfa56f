"""Finds where a fault makes sense, and writes a copy that has it."""

import random
from collections.abc import Collection, Sequence
from pathlib import Path

from scrapeqc.drill.copies import Copy, decode
from scrapeqc.drill.faults import Fault, Target
from scrapeqc.reading.records import encode
from scrapeqc.wording import percent

_LEAST_VARIETY = 0.5
_BUFFER_BYTES = 2**18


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
    rows = target.copy.rows
    left = max(1, round(share * rows))
    first = chance.randint(0, rows - left) if fault.where == "stretch" else rows - left
    change, scattered = fault.start(target), fault.where == "scattered"
    with (
        target.copy.path.open("rb", _BUFFER_BYTES) as lines,
        path.open("wb", _BUFFER_BYTES) as file,
    ):
        for row, line in enumerate(lines):
            if left and (chance.random() * (rows - row) < left if scattered else row >= first):
                left -= 1
                for record in change(decode(line)):
                    file.write(encode(record) + b"\n")
            else:
                file.write(line)
