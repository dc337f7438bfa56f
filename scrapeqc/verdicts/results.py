"""What judging a run gives."""

from typing import TYPE_CHECKING, Literal

import msgspec

from scrapeqc.stored import Stored

if TYPE_CHECKING:
    import pandas


class Check(msgspec.Struct):
    """One metric beside the bounds that it was judged by."""

    metric: str
    field: str | None
    value: float | None
    min: float | None = None
    max: float | None = None
    failed: bool = False
    ignored: bool = False
    # False for the four global metrics and for _cnt, _dist and _avg.
    evidence: bool = False
    unit: str = ""

    @property
    def outside(self) -> bool:
        if self.value is None:
            return False
        below = self.min is not None and self.value < self.min
        return below or (self.max is not None and self.value > self.max)


class Example(msgspec.Struct):
    """A record that shows a finding. Its `row` counts from 0, and is None if it is gone."""

    record: str
    row: int | None
    field: str | None = None
    value: str | None = None
    before: str | None = None


class Finding(msgspec.Struct):
    message: str
    kind: str
    field: str | None = None
    metrics: list[str] = []
    examples: list[Example] = []


class Verdict(Stored, kw_only=True):
    version: Literal[1] = 1
    status: Literal["OK", "QC_FAIL"]
    # False where there were no thresholds.
    checked: bool
    findings: list[Finding]
    checks: list[Check]

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each metric, failures first."""
        import pandas

        rows = map(msgspec.structs.astuple, self.checks)
        return pandas.DataFrame(rows, columns=list(Check.__struct_fields__))
