"""What rules keep of a table while it is scanned: a few bytes for each record."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scrapeqc.arrays import lengthened
from scrapeqc.reading.batches import Batch, Column
from scrapeqc.reading.cells import Cell, Kind, Probe
from scrapeqc.reading.fields import Field, quoted_key, table_prefix
from scrapeqc.reading.part import Part
from scrapeqc.reading.query import Query
from scrapeqc.reading.sources import Table
from scrapeqc.rules.model import Rule
from scrapeqc.rules.predicates import is_one_of, readings_of

Placeholders = Mapping[str, Sequence[str]]
Mask = NDArray[np.bool_]
Keys = NDArray[np.uint64]

# Whose values a rule compares with each other.
_KEYED = ("uniqueness", "records_per_input")


class Needs:
    """What a table's rules need of each field, by the names that the rules use."""

    def __init__(
        self,
        table: str | None,
        rules: Iterable[Rule],
        identity: Sequence[str],
        placeholders: Placeholders,
    ) -> None:
        self._prefix = table_prefix(table)
        self.named: set[str] = set()
        self.keyed: set[str] = set()
        self.numbered: set[str] = set()
        self.counts_fields = False
        self.probes: dict[str, list[Probe]] = defaultdict(list)
        # The bits of a column's `probed` that belong to a rule or, for None, to placeholders.
        self.bits: dict[tuple[str, Rule | None], range] = {}
        for written, values in placeholders.items():
            if values and written.startswith(self._prefix):
                probe = partial(_is_placeholder, values)
                self._add_probes(written.removeprefix(self._prefix), None, [probe])
        for rule in dict.fromkeys(rules):
            own = self.spellings(rule.named_fields)
            self.named |= own
            self.counts_fields |= rule.rule == "completeness"
            if rule.rule in _KEYED:
                self.keyed |= own
            if rule.rule == "stability":
                self.keyed |= self.spellings(identity)
                self.numbered |= own
            for name in own if rule.rule in ("type", "custom") else ():
                self._add_probes(name, rule, readings_of(rule))
        self.named |= self.keyed

    def spellings(self, written: Iterable[str]) -> set[str]:
        return {name for one in written for name in self._candidates(one)}

    def _candidates(self, written: str) -> list[str]:
        """A column such as Price/Unit may be named without quotes, and a field with its table."""
        bare = written.removeprefix(self._prefix)
        return [bare, quoted_key(written), quoted_key(bare)]

    def resolve(self, written: str, present: Collection[str]) -> str | None:
        return next((name for name in self._candidates(written) if name in present), None)

    def _add_probes(self, name: str, rule: Rule | None, probes: Sequence[Probe]) -> None:
        first = len(self.probes[name])
        self.probes[name] += probes
        self.bits[name, rule] = range(first, first + len(probes))


def _is_placeholder(values: Sequence[str], cell: Cell) -> str:
    return is_one_of(values, dataclasses.replace(cell, is_typed=False))


class Gathered:
    """A consumer of the scan."""

    def __init__(self, table: Table, needs: Needs) -> None:
        self.needs = needs
        self.rows = 0
        self.fields = {field.name: field for field in table.fields}
        parents = {field.path[:-1] for field in table.fields}
        self.leaves = {f for f in table.fields if not f.list_path and f.path not in parents}
        self._by_record: dict[object, NDArray[Any]] = {}
        self._values: dict[str, list[tuple[NDArray[np.int64], Keys]]] = defaultdict(list)

    def sampled(self, part: Part, query: Query) -> str:
        return "false"

    def add(self, batch: Batch) -> None:
        self.rows = max(self.rows, int(batch.rows[-1]) + 1)
        span = slice(int(batch.rows[0]), int(batch.rows[-1]) + 1)
        for field, column in batch.columns.items():
            if self.needs.counts_fields and field in self.leaves:
                self._array("fields", np.uint16)[span] += self._filled(field, column)
            elif self.needs.counts_fields and not field.list_path:
                is_plain = self._filled(field, column) & (column.kind != Kind.OBJECT.value)
                self._array("fields", np.uint16)[span] += is_plain
            if field.name in self.needs.named:
                self._add_named(field, column, batch.rows, span)

    def _filled(self, field: Field, column: Column) -> Mask:
        filled: Mask = column.kind != Kind.EMPTY.value
        return filled & ~column.passed(0) if (field.name, None) in self.needs.bits else filled

    def _add_named(
        self, field: Field, column: Column, rows: NDArray[np.int64], span: slice
    ) -> None:
        name, filled = field.name, self._filled(field, column)

        def mark(what: object, chosen: Mask) -> None:
            if field.list_path:
                self._array(what, np.bool_)[rows[chosen]] = True
            else:
                self._array(what, np.bool_)[span] = chosen

        mark((name, "filled"), filled)
        for bit in range(len(self.needs.probes.get(name, ()))):
            mark((name, bit), filled & ~column.passed(bit))
        if name in self.needs.keyed and field.list_path:
            self._values[name].append((rows[filled], column.key[filled]))
        elif name in self.needs.keyed:
            self._array((name, "key"), np.uint64)[span] = column.key * filled
        if name in self.needs.numbered:
            numbers = filled & (column.kind == Kind.NUMBER.value)
            mark((name, "is number"), numbers)
            # Of a list, the first element's number stands.
            self._array((name, "number"), np.float64)[rows[numbers][::-1]] = column.size[numbers][
                ::-1
            ]

    def _array(self, what: object, dtype: type[np.generic]) -> NDArray[Any]:
        """One entry for each record, 0 until it is set."""
        array = self._by_record[what] if what in self._by_record else np.zeros(0, dtype)
        if len(array) < self.rows:
            array = self._by_record[what] = lengthened(array, self.rows)
        return array[: self.rows]

    def filled(self, name: str) -> Mask:
        return self._array((name, "filled"), np.bool_)

    def filled_fields(self) -> NDArray[np.uint16]:
        return self._array("fields", np.uint16)

    def failures(self, name: str, rule: Rule) -> list[Mask]:
        """The records that fail the rule, under each of its readings."""
        return [self._array((name, bit), np.bool_) for bit in self.needs.bits[name, rule]]

    def numbers(self, name: str) -> NDArray[np.float64]:
        is_number = self._array((name, "is number"), np.bool_)
        return np.where(is_number, self._array((name, "number"), np.float64), np.nan)

    def keys(self, names: Sequence[str]) -> tuple[NDArray[np.int64], Keys]:
        """The row and the key of each filled value, or of each record's values together."""
        if len(names) == 1 and self._values.get(names[0]):
            rows, keys = map(np.concatenate, zip(*self._values[names[0]], strict=True))
            return rows, keys
        joint = self._record_keys(names[0])
        for position, name in enumerate(names[1:], 1):
            joint = joint + self._record_keys(name) * Field((str(position),)).salt
        filled = np.flatnonzero(joint != 0)
        return filled, joint if len(filled) == len(joint) else joint[filled]

    def _record_keys(self, name: str) -> Keys:
        keys = self._array((name, "key"), np.uint64)
        if name in self._values:
            keys = keys.copy()
            for rows, own in self._values[name]:
                np.add.at(keys, rows, own)
        return keys
