"""Finds the table and the fields that each rule means, and tests it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrapeqc.reading.fields import quoted_key, table_prefix
from scrapeqc.rules import evaluating
from scrapeqc.rules.evaluating import (
    EVALUATORS,
    BrokenError,
    NotEvaluatedError,
    Resolve,
    Subject,
    Tables,
)
from scrapeqc.rules.gathering import Gathered
from scrapeqc.rules.kinds import COMPARING
from scrapeqc.rules.mistakes import no_such
from scrapeqc.rules.model import Rule
from scrapeqc.rules.results import Test, pack_rows
from scrapeqc.wording import listed, printable


class _MissingError(Exception):
    """The data has nothing by the name that the rule gives, so no threshold would pass."""


def _no_such(what: str, written: str, known: Sequence[str]) -> _MissingError:
    return _MissingError(f"There is {no_such(what, written, known)}")


@dataclass(frozen=True)
class Bench:
    """A run's tables, and all that they are tested against."""

    tables: Tables
    identity: Sequence[str]
    inputs: Sequence[str] | None
    # The last delivery first. A rule that compares passes against any of them.
    baselines: Sequence[Tables]
    resolve: Resolve

    def test(self, rule: Rule) -> Test:
        baselines = self.baselines if rule.rule in COMPARING else []
        tests = [self._test(rule, previous) for previous in baselines] or [self._test(rule, None)]
        return next((test for test in tests if test.result == "passed"), tests[0])

    def _test(self, rule: Rule, previous: Tables | None) -> Test:
        test = Test.of(rule)
        try:
            if rule.table is not None:
                test.table = self._table_of(rule)
            if rule.rule == "min_records":
                evaluating.min_records(test, self._rows(rule, self.tables) or 0)
            elif rule.rule == "size_change":
                before = self._rows(rule, previous) if previous else None
                evaluating.size_change(test, self._rows(rule, self.tables) or 0, before)
            else:
                self._test_records(rule, previous, test)
        except NotEvaluatedError as reason:
            test.message, test.broke = str(reason), isinstance(reason, BrokenError)
        except _MissingError as missing:
            test.result, test.achieved, test.message = "failed", 0, str(missing)
            if table := self.tables.get(test.table):
                test.checked = test.failed = table.rows
                test.packed_rows = pack_rows(np.ones(table.rows, bool))
        test.message = printable(test.message, 600)
        return test

    def _rows(self, rule: Rule, tables: Tables) -> int | None:
        if rule.table is None:
            return sum(table.rows for table in tables.values())
        own = [table.rows for name, table in tables.items() if _is_named(name, rule.table)]
        return own[0] if own else None

    def _test_records(self, rule: Rule, previous: Tables | None, test: Test) -> None:
        if not self.tables:
            raise NotEvaluatedError("There are no records to check")
        name = test.table = self._table_of(rule)
        table = self.tables[name]
        if not table.rows and rule.rule != "records_per_input":
            raise NotEvaluatedError("There are no records to check")
        fields = [_field_of(table, written) for written in rule.named_fields]
        if rule.rule in ("stability", "duplicates"):
            for written in self.identity if len(self.tables) == 1 and not rule.fields else ():
                _field_of(table, written)
        identity = _identity_of(name, self.identity)
        subject = Subject(rule, table, name, fields, identity, self.inputs, previous, self.resolve)
        EVALUATORS[rule.rule](subject, test)

    def _table_of(self, rule: Rule) -> str | None:
        names = [name for name in self.tables if name is not None]
        if rule.table is not None:
            if found := [name for name in names if _is_named(name, rule.table)]:
                return found[0]
            raise _no_such("table", rule.table, names)
        if len(self.tables) == 1 or None in self.tables:
            return None if None in self.tables else names[0]
        having = [
            name
            for name, table in self.tables.items()
            if all(table.needs.resolve(written, table.fields) for written in rule.named_fields)
        ]
        if len(having) > 1:
            raise _MissingError(f"The rule must name its table: {listed(names, 10, joiner='or')}")
        if not having:
            known = [field for table in self.tables.values() for field in table.fields]
            raise _no_such("field", listed(rule.named_fields), known)
        return having[0]


def _identity_of(name: str | None, identity: Sequence[str]) -> list[str]:
    """With several tables, `identity` may list each one's fields under its name."""
    own = [written for written in identity if written.startswith(table_prefix(name))]
    return own or list(identity)


def _is_named(name: str | None, written: str) -> bool:
    return name is not None and written in (name, quoted_key(name))


def _field_of(table: Gathered, written: str) -> str:
    name = table.needs.resolve(written, table.fields)
    if name is None and table.rows:
        raise _no_such("field", written, list(table.fields))
    return name or written
