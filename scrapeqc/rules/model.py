"""A rule, and a robot's rules as they are stored."""

from typing import Any, Literal

import msgspec

from scrapeqc.rules.kinds import DEFAULT_MAX_EMPTY, KINDS
from scrapeqc.stored import Stored
from scrapeqc.wording import counted, listed, printable

Number = int | float
Scalar = str | bool | int | float


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Make one with `load_rules`, which checks it."""

    rule: str
    table: str | None = None
    field: str | None = None
    fields: tuple[str, ...] = ()
    type: str | None = None
    format: str | None = None
    one_of: tuple[Scalar, ...] = ()
    pattern: str | None = None
    min: Number | None = None
    max: Number | None = None
    min_length: int | None = None
    max_length: int | None = None
    # A number, or a text such as "50%".
    max_change: Number | str | None = None
    max_empty: Number | None = None
    threshold: Number | None = None

    @property
    def named_fields(self) -> tuple[str, ...]:
        return self.fields if self.field is None else (self.field,)

    @property
    def least_or_most(self) -> Number:
        return (KINDS[self.rule].default or 0) if self.threshold is None else self.threshold

    @property
    def unit(self) -> str:
        return KINDS[self.rule].unit

    @property
    def most_empty(self) -> Number:
        return DEFAULT_MAX_EMPTY if self.max_empty is None else self.max_empty

    @property
    def least_records(self) -> Number:
        return 1 if self.min is None else self.min

    @property
    def description(self) -> str:
        """What the rule asks, without its threshold."""
        field, kind = listed(self.named_fields, 10), self.type or ""
        article = "an" if kind[:1] in "aeio" else "a"
        least = counted(self.least_records, "record")
        text = {
            "uniqueness": f"{field} {'are unique together' if self.fields[1:] else 'is unique'}",
            "fill_rate": f"{field} is filled",
            "required": f"{field} is present",
            "type": f"{field} is {article} {kind}"
            + (f" like {self.format}" if self.format else ""),
            "custom": f"{field} {listed(self._conditions(), 6)}",
            "stability": f"{field} moves by at most {self.max_change} from the last delivery",
            "min_records": "There are enough records",
            "records_per_input": f"Each {field} gives at least {least}",
            "size_change": "The number of records is close to the last delivery's",
            "completeness": f"Records have at most {self.most_empty}% of their fields empty",
            "duplicates": "Records are not duplicates" + (f" by {field}" if field else ""),
        }[self.rule]
        return printable(text + (f" in table {self.table}" if self.table else ""), 400)

    def _conditions(self) -> list[str]:
        choices = [str(v).lower() if isinstance(v, bool) else str(v) for v in self.one_of]
        conditions = [
            (self.one_of or None, f"is {listed(choices, 8, joiner='or')}"),
            (self.pattern, f"matches {self.pattern}"),
            (self.min, f"is at least {self.min}"),
            (self.max, f"is at most {self.max}"),
            (self.min_length, f"has a length of at least {self.min_length}"),
            (self.max_length, f"has a length of at most {self.max_length}"),
        ]
        return [text for option, text in conditions if option is not None]

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return data

    def with_threshold(self, threshold: Number | str) -> "Rule":
        from scrapeqc.rules.loading import load_rules

        return load_rules([self.to_dict() | {"threshold": threshold}]).rules[0]


class Rules(Stored, kw_only=True):
    version: Literal[1] = 1
    identity: list[str] = []
    rules: list[Rule] = []

    def to_yaml(self) -> str:
        from scrapeqc.rules.yaml_text import write_yaml

        return write_yaml(self.to_dict())
