"""Every kind of metric: what it means, on which scale it is judged, and the least that matters."""

import math
from dataclasses import dataclass
from enum import Enum, auto


class Scale(Enum):
    # Moves by factors, and is judged on a logarithmic scale.
    SIZE = auto()
    # A part of a whole, judged on the arcsine scale, where sampling noise is even.
    SHARE = auto()
    # The share of records in which something unusual happened. It has only a max.
    RARITY = auto()


@dataclass(frozen=True)
class Signal:
    """`fall` and `rise` are the least changes that can fail: logs of factors, or shares."""

    scale: Scale
    about: str
    fall: float = 0
    rise: float = 0
    core: bool = False
    # Whether its value is in percent, and whether it is a whole number.
    percent: bool = False
    whole: bool = False
    # Whether it grows with the time since the run before.
    accrues: bool = False

    @property
    def unit(self) -> str:
        return "%" if self.percent else ""


def _size(about: str, fall: float, rise: float, core: bool = False, whole: bool = False) -> Signal:
    return Signal(Scale.SIZE, about, -math.log1p(-fall), math.log1p(rise), core, whole=whole)


def _rarity(about: str, rise: float, accrues: bool = False) -> Signal:
    return Signal(Scale.RARITY, about, rise=rise, percent=True, accrues=accrues)


SIGNALS = {
    "duration": _size("seconds that the run took", 0.5, 1.0, core=True),
    "emits": _size("number of emits", 0.2, 0.3, core=True, whole=True),
    "rows": _size("number of records", 0.04, 0.15, core=True, whole=True),
    "row_size": _size("mean bytes of a record's values", 0.12, 0.15, core=True),
    "cnt": Signal(Scale.SHARE, "records in which it is filled", 0.025, 0.15, True, whole=True),
    "unique": Signal(Scale.SHARE, "distinct values", 0.015, 0.1, True, whole=True),
    "dist": _size("distinct values", 0.3, 1.0, core=True, whole=True),
    "mean": _size("mean of its numbers", 0.15, 0.18, core=True),
    "length": _size("mean length in characters", 0.12, 0.15, core=True),
    "true": Signal(Scale.SHARE, "share that is true", 0.15, 0.15, core=True),
    "p10": _size("a tenth of its values or lengths are below this", 0.15, 0.18),
    "median": _size("half of its values or lengths are below this", 0.1, 0.12),
    "p90": _size("a tenth of its values or lengths are above this", 0.15, 0.18),
    "spread": _size("the range of the middle half of its numbers", 0.97, 19.0),
    "category": Signal(Scale.SHARE, "values that are this one", 0.2, 0.2, percent=True),
    "top_share": Signal(Scale.SHARE, "values that are the commonest one", 1, 0.25, percent=True),
    "drift": Signal(
        Scale.SIZE, "the same record's number, as a share of its last", 0.06, 0.06, percent=True
    ),
    "other_type": _rarity("values not of its usual type", 0.02),
    "new_shape": _rarity("values written in a way that was rare", 0.03),
    "new_value": _rarity("values that are one value which was rare", 0.035),
    "lost_value": _rarity("records of the last run whose value no record has now", 0.025),
    "far_out": _rarity("numbers far outside the last run's range", 0.025),
    "emptied": _rarity("records in which it was filled and is now empty", 0.02, accrues=True),
    "changed": _rarity("records in which it changed", 0.2, accrues=True),
    "converged": _rarity("records in which it changed to one rare value", 0.025),
    "borrowed": _rarity("records in which it took another record's value", 0.04, accrues=True),
    "out_of_step": _rarity("records in which it took a neighbour's value", 0.6),
    "rose": _rarity("records in which it rose by over 10%", 0.1, accrues=True),
    "fell": _rarity("records in which it fell by over 10%", 0.1, accrues=True),
    "jumped": _rarity("records in which it moved fivefold, to zero or across it", 0.025),
    "leapt": _rarity("records in which it moved thirtyfold", 0.025),
    "shortened": _rarity("records in which it lost over a quarter of its length", 0.04),
    "repeated_records": _rarity("records that equal an earlier one", 0.012),
    "new_fields": _rarity("records that fill a field which good runs lack", 0.25),
    "records_gone": _rarity("records of the last run that are gone", 0.04, accrues=True),
    "records_gone_together": _rarity("the longest stretch of those, in the last run", 0.025),
    "records_new": _rarity("records that the last run lacked", 0.25, accrues=True),
}
