"""A copy of one table as JSON Lines, with a sample that shows what its fields hold."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.reading.fields import Field, KeyPath, table_prefix
from scrapeqc.reading.records import Numeral, Record, read_records, to_json
from scrapeqc.reading.sources import Table

_SAMPLED_RECORDS = 300
_SAMPLED_BYTES = 8 * 2**20
_TRAITS = {
    "url": re.compile(r"https?://[^/]+/.+"),
    "date": re.compile(r"\d{4}-\d\d-\d\d([T ].*)?"),
    "prose": re.compile(r"(?=.{16})\S+\s.*", re.DOTALL),
}

decode = msgspec.json.Decoder(Record, float_hook=Numeral).decode


def places(value: Any, path: KeyPath) -> Iterator[tuple[Record, str]]:
    """Each object and key at which a record holds a field; several, inside a list."""
    step, rest = path[0], path[1:]
    if step is None:
        for element in value if isinstance(value, list) else ():
            yield from places(element, rest)
    elif isinstance(value, dict) and step in value:
        yield from places(value[step], rest) if rest else [(value, step)]


def traits_of(value: Any) -> set[str]:
    """What a value is, as far as that decides how it can break. An empty one has no traits."""
    if isinstance(value, bool):
        return {"value", "boolean"}
    if isinstance(value, Numeral | int):
        number = float(str(value))
        if not math.isfinite(number):
            return set()
        return {"value", "number"} | ({"amount"} if number else set())
    if isinstance(value, str) and value.strip():
        shapes = {trait for trait, shape in _TRAITS.items() if shape.fullmatch(value)}
        accents = set() if value.isascii() else {"accented"}
        return {"value", "text"} | accents | (shapes or {"label"})
    return {"list"} if isinstance(value, list) and len(value) > 1 else set()


@dataclass
class Column:
    name: str
    path: KeyPath
    # The traits of the field in at least half of the sampled records.
    traits: set[str]
    values: list[Any]
    # The share of sampled values that differ from the commonest.
    variety: float


@dataclass
class Copy:
    table: str | None
    path: Path
    rows: int
    columns: list[Column]


def copy_table(table: Table, path: Path) -> Copy:
    rows, size, sample, chance = 0, 0, [], random.Random(0)
    with path.open("wb") as file:
        for rows, (_, record) in enumerate(read_records(table), 1):
            line = to_json(record).encode() + b"\n"
            file.write(line)
            if rows <= _SAMPLED_RECORDS and size < _SAMPLED_BYTES:
                sample.append(line)
                size += len(line)
            elif (at := int(chance.random() * rows)) < len(sample):
                sample[at] = line
    decoded = [decode(line) for line in sample]
    columns = [_column(table.name, field, decoded) for field in table.fields]
    return Copy(table.name, path, rows, [column for column in columns if column.traits])


def _column(table: str | None, field: Field, sample: list[Record]) -> Column:
    firsts = (next(places(record, field.path), None) for record in sample)
    found = [holder[key] for holder, key in filter(None, firsts)]
    values = [value for value in found if traits_of(value)]
    seen = Counter(trait for value in values for trait in traits_of(value))
    traits = {trait for trait, count in seen.items() if count >= len(sample) / 2}
    commonest = max(Counter(map(str, values)).values(), default=0)
    variety = 1 - commonest / len(values) if values else 0
    return Column(table_prefix(table) + field.name, field.path, traits, values, variety)
