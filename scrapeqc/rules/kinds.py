"""The kinds of rule, and the options that each takes."""

from typing import NamedTuple

TYPES = (
    *("string", "number", "integer", "boolean", "date", "datetime"),
    *("url", "email", "array", "object"),
)
CONDITIONS = ("one_of", "pattern", "min", "max", "min_length", "max_length")
# The kinds that compare a run with the last delivery.
COMPARING = ("stability", "size_change")
DEFAULT_MAX_EMPTY = 70


class RuleKind(NamedTuple):
    about: str
    # Beside `table` and `threshold`, which every kind takes.
    options: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    default: float | None = 100
    unit: str = "%"


KINDS = {
    "uniqueness": RuleKind(
        "No value of a field, or of several together, repeats.", ("field", "fields")
    ),
    "fill_rate": RuleKind(
        "A field is filled in enough records.", ("field",), ("field", "threshold"), None
    ),
    "required": RuleKind("A field is filled in every record.", ("field",), ("field",)),
    "type": RuleKind(
        "A field's values are of one type.", ("field", "type", "format"), ("field", "type")
    ),
    "custom": RuleKind(
        "A field's values are from a list, fit a pattern, or lie in a range.",
        ("field", *CONDITIONS),
        ("field",),
    ),
    "stability": RuleKind(
        "A record's number stays close to its value in the last delivery.",
        ("field", "max_change"),
        ("field", "max_change"),
    ),
    "min_records": RuleKind("There are enough records.", (), ("threshold",), None, "records"),
    "records_per_input": RuleKind(
        "Each input URL gives enough records.", ("field", "min"), ("field",)
    ),
    "size_change": RuleKind(
        "The number of records stays close to the last delivery's.", (), ("threshold",), None, "±%"
    ),
    "completeness": RuleKind("No record has most of its fields empty.", ("max_empty",)),
    "duplicates": RuleKind("No two records stand for the same thing.", ("fields",)),
}
