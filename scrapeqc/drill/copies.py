"""A copy of one table as JSON Lines, with a sample that shows what its fields hold."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.reading.fields import Field, KeyPath, table_prefix
from scrapeqc.reading.records import Numeral, Record, copy_json_lines
from scrapeqc.reading.sources import Table

BLOCK_BYTES = 2**17
_SAMPLED_RECORDS = 300
_SAMPLED_BYTES = 8 * 2**20

# A record's values stay as they were written, until they are `opened`.
decode_lines = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode_lines
decode_value = msgspec.json.Decoder(float_hook=Numeral).decode


def opened(value: Any) -> Any:
    return decode_value(value) if type(value) is msgspec.Raw else value


def holders(records: list[Record], path: KeyPath) -> list[Record]:
    """The objects that hold a field under its last key; several for a record, inside a list."""
    top, last = str(path[0]), path[-1]
    found: list[Any] = [record for record in records if top in record]
    if len(path) == 1:
        return found
    for record in found:
        record[top] = opened(record[top])
    for step in path[:-1]:
        if step is None:
            found = [element for own in found if type(own) is list for element in own]
        else:
            found = [own[step] for own in found if type(own) is dict and step in own]
    return [own for own in found if type(own) is dict and last in own]


def _is_number(value: Any) -> bool:
    return type(value) in (Numeral, int) and math.isfinite(float(str(value)))


def _is_text(value: Any) -> bool:
    return type(value) is str and bool(value.strip())


def _shaped(pattern: str, flags: int = 0) -> Callable[[Any], bool]:
    fullmatch = re.compile(pattern, flags).fullmatch
    return lambda value: _is_text(value) and fullmatch(value) is not None


# What a value is, as far as that decides how it can break. An empty one has no traits.
TRAITS: dict[str, Callable[[Any], bool]] = {
    "value": lambda value: _is_text(value) or type(value) is bool or _is_number(value),
    "boolean": lambda value: type(value) is bool,
    "number": _is_number,
    "amount": lambda value: _is_number(value) and float(value) != 0,
    "text": _is_text,
    "accented": lambda value: _is_text(value) and not value.isascii(),
    "url": _shaped(r"https?://[^/]+/.+"),
    "date": _shaped(r"\d{4}-\d\d-\d\d([T ].*)?"),
    "prose": _shaped(r"(?=.{16})\S+\s.*", re.DOTALL),
    "list": lambda value: type(value) is list and len(value) > 1,
}


@dataclass
class Column:
    name: str
    path: KeyPath
    # The traits of the field in at least half of the sampled records.
    traits: set[str]
    values: list[Any]
    # The share of sampled values that differ from the commonest.
    variety: float

    @property
    def key(self) -> str:
        return str(self.path[-1])


@dataclass
class Copy:
    table: str | None
    path: Path
    rows: int
    columns: list[Column]


def copy_table(table: Table, path: Path) -> Copy:
    rows, size, sample, chance = 0, 0, [], random.Random(0)
    with copy_json_lines(table, None, path).open("rb", BLOCK_BYTES) as file:
        for rows, line in enumerate(file, 1):
            if rows <= _SAMPLED_RECORDS and size < _SAMPLED_BYTES:
                sample.append(line)
                size += len(line)
            elif (at := int(chance.random() * rows)) < len(sample):
                sample[at] = line
    decoded = decode_lines(b"".join(sample))
    columns = [_column(table.name, field, decoded) for field in table.fields]
    return Copy(table.name, path, rows, [column for column in columns if column.traits])


def _column(table: str | None, field: Field, sample: list[Record]) -> Column:
    key = str(field.path[-1])
    found = [opened(own[key]) for record in sample for own in holders([record], field.path)[:1]]
    values = [value for value in found if TRAITS["value"](value) or TRAITS["list"](value)]
    seen = {trait: sum(map(has_trait, values)) for trait, has_trait in TRAITS.items()}
    traits = {trait for trait, count in seen.items() if count and count >= len(sample) / 2}
    commonest = max(Counter(map(str, values)).values(), default=0)
    variety = 1 - commonest / len(values) if values else 0
    return Column(table_prefix(table) + field.name, field.path, traits, values, variety)
