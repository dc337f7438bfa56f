"""Streams the values of a table from DuckDB, as arrays with one entry for each value."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from scrapeqc.reading.batches import (
    Consumer,
    Interest,
    Pass,
)
from scrapeqc.reading.database import UNEXPECTED, recover
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.lanes import MissedError, choose_shortcuts, lane_batches
from scrapeqc.reading.sources import Table
from scrapeqc.reading.spreading import spread_batches

# The time and memory that DuckDB needs to plan a query grow faster than its fields.
_FIELDS_PER_PASS = 500
_EVERYTHING = Interest()

ConsumerT = TypeVar("ConsumerT", bound=Consumer)


def scan(
    table: Table, new_consumer: Callable[[], ConsumerT], interest: Interest = _EVERYTHING
) -> ConsumerT:
    """Feed every value to a consumer.

    A part that needs a survey, or a field that loses its shortcut, starts it over afresh.
    """
    for part in table.parts:
        choose_shortcuts(part)
    while table.parts:
        assert table.connections
        consumer, rows = new_consumer(), 0
        with table.connections.take(len(table.fields)) as connection:
            try:
                for part in table.parts:
                    rows = _scan_part(Pass(connection, part, [], rows, consumer, interest))
            except UNEXPECTED as error:
                recover(part, error)
            except MissedError:
                continue
            else:
                return consumer
    return new_consumer()


def _scan_part(whole: Pass) -> int:
    """Returns the row after the part's last."""
    part, only, end = whole.part, whole.interest.only, whole.first_row
    for fields in _passes([field for field in part.fields if only is None or field.name in only]):
        has_lanes = not part.plain.keys().isdisjoint(fields)
        read_batches = lane_batches if has_lanes else spread_batches
        for batch in read_batches(dataclasses.replace(whole, fields=fields)):
            whole.consumer.add(batch)
            end = max(end, int(batch.rows[-1]) + 1)
    return end


def _passes(fields: Sequence[Field]) -> list[list[Field]]:
    """Fields that are scanned together: those of the record itself, then those of each list."""
    by_list: dict[KeyPath, list[Field]] = defaultdict(list, {(): []})
    for field in fields:
        by_list[field.list_path].append(field)
    return [
        group[start : start + _FIELDS_PER_PASS]
        for group in by_list.values()
        for start in range(0, len(group) or 1, _FIELDS_PER_PASS)
    ]
