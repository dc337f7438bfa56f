"""What a scan hands to its consumer, and the pieces that both ways of scanning share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import duckdb
import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.cells import Cell, Kind, Probe
from scrapeqc.reading.database import SurpriseError
from scrapeqc.reading.fields import Field
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.texts import Rows, Texts

# Of a longer text, a sampled record gives the start and the end.
_TEXT_START, _TEXT_END = 200, 100


class Column(NamedTuple):
    """`Cell` says what kind, key and size are."""

    kind: NDArray[np.uint8]
    key: NDArray[np.uint64]
    size: NDArray[np.float64]
    # A bit for each of the field's probes, set where the value met it.
    probed: NDArray[np.unsignedinteger[Any]] = np.zeros(0, np.uint8)
    # Set where every filled value is known to be of one kind. Empty values then have size 0.
    only: Kind | None = None

    def passed(self, probe: int) -> NDArray[np.bool_]:
        return (self.probed & (1 << probe)).astype(bool)


class Interest(NamedTuple):
    """By field name: the conditions to test values for, and the only fields to scan, if not all."""

    probes: Mapping[str, Sequence[Probe]] = {}
    only: Collection[str] | None = None


class Batch(NamedTuple):
    part: Part
    # The record that each entry belongs to, counted from 0. List elements share their record's.
    rows: NDArray[np.int64]
    columns: dict[Field, Column]
    # As `Cell.bytes` counts them.
    value_bytes: int
    # The entries of sampled records.
    sampled: NDArray[np.intp]
    # For each field, what gives its texts at some positions in `sampled`.
    texts: Mapping[Field, Callable[[Rows], list[str]]]


class Consumer(Protocol):
    def sampled(self, part: Part, query: Query) -> str:
        """The condition under which a record's text is wanted."""

    def add(self, batch: Batch) -> None: ...


@dataclass(frozen=True)
class Pass:
    """One reading of a part, for some of its fields."""

    connection: duckdb.DuckDBPyConnection
    part: Part
    fields: list[Field]
    first_row: int
    consumer: Consumer
    interest: Interest

    def start(self, is_whole: bool = False) -> tuple[Query, str]:
        """The query, and its condition for sampled records."""
        part, lists = self.part, self.fields[0].path.count(None) if self.fields else 0
        finds_new = self.interest.only is None and not part.surveyed
        if self.fields and (part.surveyed or (finds_new and lists)):
            query = part.proved_query()
        else:
            query = part.lane_query(self.connection) if is_whole else part.query()
        query.fields, query.finds_new_fields_in = self.fields, lists if finds_new else None
        return query, self.consumer.sampled(self.part, query)

    def probes(self, field: Field) -> Sequence[Probe]:
        return self.interest.probes.get(field.name, ())

    def heed(self, surprise: NDArray[Any], padded: NDArray[Any]) -> None:
        if surprise.any():
            raise SurpriseError
        if padded.any():
            self.part.report.note("spaces around cells were ignored")


def probe_bits(cell: Cell, probes: Sequence[Probe], most: int) -> str:
    """`most` is the number of probes that the output must have room for."""
    kind = "UTINYINT" if most <= 8 else "UBIGINT"
    bits = (f"(({probe(cell)}) IS TRUE)::{kind} * {1 << bit}" for bit, probe in enumerate(probes))
    return f"({' + '.join(bits) or 0})::{kind}"


def sampled_texts(texts: Texts, rows: Rows) -> list[str]:
    return [
        text if len(text) <= _TEXT_START + _TEXT_END else text[:_TEXT_START] + text[-_TEXT_END:]
        for text in texts.pick(rows)
    ]


def to_numpy(array: Any) -> NDArray[Any]:
    buffer = array.view().buffer(1)
    return np.frombuffer(buffer, buffer.format, array.length)
