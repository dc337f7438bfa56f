"""What testing a rule gives."""

import math
import zlib
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from scrapeqc.rules.model import Number, Rule
from scrapeqc.stored import Stored

if TYPE_CHECKING:
    import pandas

Result = Literal["passed", "failed", "not_evaluated"]
_SUMMARY = ("rule", "field", "result", "threshold", "achieved", "checked", "failed", "message")


class Test(Stored, kw_only=True):
    __test__ = False  # pytest would collect it by its name

    version: Literal[1] = 1
    rule: str
    field: str | None
    # Where the failing records are.
    table: str | None
    description: str
    result: Result = "not_evaluated"
    threshold: Number
    unit: str
    achieved: Number | None = None
    checked: int = 0
    failed: int = 0
    message: str = ""
    # The rule itself could not run.
    broke: bool = False
    # What was achieved, as a fraction. None where no threshold could change the result.
    exact: tuple[int, int] | None = None
    packed_rows: bytes = b""
    missing_inputs: list[str] = []

    @classmethod
    def of(cls, rule: Rule) -> Self:
        """A test that is not evaluated yet."""
        return cls(
            rule=rule.rule,
            field=", ".join(rule.named_fields) or None,
            table=rule.table,
            description=rule.description,
            threshold=rule.least_or_most,
            unit=rule.unit,
        )

    def passes_at(self, threshold: Number) -> bool:
        if self.exact is None:
            return False
        achieved, limit = Fraction(*self.exact), Fraction(str(threshold))
        return achieved <= limit if self.unit == "±%" else achieved >= limit

    @property
    def passing_threshold(self) -> Number | None:
        """What was achieved, rounded so that it passes."""
        if self.exact is None:
            return None
        towards = math.ceil if self.unit == "±%" else math.floor
        return _plain(Fraction(towards(100 * Fraction(*self.exact)), 100))

    def no_worse_than(self, other: "Test") -> bool:
        if self.exact is None or other.exact is None:
            return self.exact is not None or other.exact is None
        mine, theirs = Fraction(*self.exact), Fraction(*other.exact)
        return mine <= theirs if self.unit == "±%" else mine >= theirs

    def achieve(self, achieved: Fraction) -> None:
        """Rounding never hides a failure, nor makes 0 or 100 of what is not."""
        self.exact = achieved.as_integer_ratio()
        self.result = "passed" if self.passes_at(self.threshold) else "failed"
        landmarks = {Fraction(0), Fraction(100), Fraction(str(self.threshold))} - {achieved}
        roundings = (round(achieved, digits) for digits in range(2, 13))
        self.achieved = _plain(next((r for r in roundings if r not in landmarks), achieved))

    def failing_rows(self) -> list[int]:
        """Counted from 0, within the test's table."""
        bits = np.frombuffer(zlib.decompress(self.packed_rows) if self.packed_rows else b"", "u1")
        return list(np.flatnonzero(np.unpackbits(bits)).tolist())

    def summary(self) -> dict[str, Any]:
        table = {} if self.table is None else {"table": self.table}
        return {name: getattr(self, name) for name in _SUMMARY} | table


class Tests(list[Test]):
    __test__ = False

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([test.summary() for test in self], columns=[*_SUMMARY, "table"])


def pack_rows(failing: NDArray[np.bool_]) -> bytes:
    return zlib.compress(np.packbits(failing).tobytes(), 1)


def _plain(number: Fraction) -> Number:
    return int(number) if number.denominator == 1 else float(number)
