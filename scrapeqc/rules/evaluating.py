"""Each kind of rule, defined once: its count is the count of the records that it marks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.keys import keys_of_texts
from scrapeqc.rules.gathering import Gathered, Keys, Mask
from scrapeqc.rules.model import Rule
from scrapeqc.rules.results import Test, pack_rows
from scrapeqc.wording import counted, listed, printable

_MOST_INPUTS_KEPT = 10_000

Numbers = NDArray[np.float64]
Tables = Mapping[str | None, Gathered]
# Gives the entity of each record of a table, by the given fields or by all.
Resolve = Callable[[str | None, list[str]], list[int]]


class NotEvaluatedError(Exception):
    """There is nothing to test, or nothing to test against. The message says why."""


class BrokenError(NotEvaluatedError):
    """The rule can never be evaluated as it stands, and a developer must mend it."""


@dataclass(frozen=True)
class Subject:
    """A rule and what it is tested on. `fields` are the rule's, as the table names them."""

    rule: Rule
    table: Gathered
    table_name: str | None
    fields: list[str]
    identity: Sequence[str]
    inputs: Sequence[str] | None
    # The last delivery's tables, if there is one.
    previous: Tables | None
    resolve: Resolve


def _ratio(test: Test, checked: int, failing: Mask, fault: str, noun: str = "record") -> None:
    test.packed_rows = pack_rows(failing)
    _count(test, checked, int(np.count_nonzero(failing)), fault, noun)


def _count(test: Test, checked: int, failed: int, fault: str, noun: str) -> None:
    if not checked:
        raise NotEvaluatedError(f"There is no {noun} to check")
    test.checked, test.failed = checked, failed
    test.achieve(Fraction(100 * (checked - failed), checked))
    test.message = f"{failed:,} of {counted(checked, noun)} {fault}"
    if not failed:
        test.message = f"All {checked:,} {noun}s pass" if checked > 1 else f"The one {noun} passes"


def _filled(subject: Subject, test: Test) -> None:
    empty = ~subject.table.filled(subject.fields[0])
    _ratio(test, subject.table.rows, empty, f"left {subject.fields[0]} empty")


def _each_value(subject: Subject, test: Test) -> None:
    name = subject.fields[0]
    failing = min(subject.table.failures(name, subject.rule), key=np.count_nonzero)
    _ratio(
        test, int(np.count_nonzero(subject.table.filled(name))), failing, "failed", "filled record"
    )


def _repeats(rows: NDArray[np.int64], keys: Keys, records: int) -> Mask:
    """The records that hold a key which an earlier value had."""
    halves, failing = keys.astype(np.uint32), np.zeros(records, bool)
    ordered = np.sort(halves)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # A table of the repeated keys' low bits rules out most records without a search.
    maybe = np.zeros(2**20, bool)
    maybe[repeated & (2**20 - 1)] = True
    suspects = np.flatnonzero(maybe.take(halves & (2**20 - 1)))
    firsts = np.unique(keys[suspects], return_index=True)[1]
    failing[rows[np.delete(suspects, firsts)]] = True
    return failing


def _uniqueness(subject: Subject, test: Test) -> None:
    rows, keys = subject.table.keys(subject.fields)
    checked = int(np.count_nonzero(rows[1:] != rows[:-1])) + bool(len(rows))
    fault = f"repeated an earlier {listed(subject.fields)}"
    _ratio(test, checked, _repeats(rows, keys, subject.table.rows), fault, "filled record")


def _completeness(subject: Subject, test: Test) -> None:
    fields, most = len(subject.table.leaves), subject.rule.most_empty
    fewest_filled = fields - int(Fraction(str(most)) * fields / 100)
    failing = subject.table.filled_fields() < max(fewest_filled, not fields)
    _ratio(test, subject.table.rows, failing, f"had over {most}% of the fields empty")


def _records_per_input(subject: Subject, test: Test) -> None:
    """It counts inputs. Its failing records are those of the inputs that gave too few."""
    rows, keys = subject.table.keys(subject.fields)
    seen, of_record, counts = np.unique(keys, return_inverse=True, return_counts=True)
    inputs = list(dict.fromkeys(subject.inputs or ()))
    missing = []
    if inputs:
        is_found = np.isin(keys_of_texts(inputs), seen).sum(axis=0)
        missing = [printable(inputs[at], 2000) for at in np.flatnonzero(is_found == 0)]
    too_few, failing = counts < subject.rule.least_records, np.zeros(subject.table.rows, bool)
    failing[rows[too_few[of_record]]] = True
    test.packed_rows, test.missing_inputs = pack_rows(failing), missing[:_MOST_INPUTS_KEPT]
    fault = f"gave fewer than {counted(subject.rule.least_records, 'record')}"
    fault += f"; none came from {listed(missing)}" if missing else ""
    _count(test, len(seen) + len(missing), int(too_few.sum()) + len(missing), fault, "input")


def _identity_keys(table: Gathered, identity: Sequence[str]) -> tuple[NDArray[np.int64], Keys]:
    if not identity:
        raise BrokenError("Records cannot be matched: add `identity` to the rules")
    names = [table.needs.resolve(written, table.fields) for written in identity]
    if None in names:
        raise NotEvaluatedError(
            f"Records cannot be matched: {listed(identity)} is not in both runs"
        )
    return table.keys([name for name in names if name])


def _stability(subject: Subject, test: Test) -> None:
    name, limit = subject.fields[0], subject.rule.max_change
    if subject.previous is None:
        raise NotEvaluatedError("Nothing has been delivered yet to compare with")
    before = subject.previous.get(subject.table_name)
    if before is None or name not in before.fields:
        raise NotEvaluatedError(f"The last delivery has no {name}")
    (rows, keys), (old_rows, old_keys) = (
        _identity_keys(t, subject.identity) for t in (subject.table, before)
    )
    new, old = subject.table.numbers(name)[rows], before.numbers(name)[old_rows]
    matched, old_matched = _match(keys, new, old_keys, old)
    rows, new, old = rows[matched], new[matched], old[old_matched]
    if np.isnan(new).all() and not np.isnan(old).all():
        failing = np.isin(np.arange(subject.table.rows), rows[~np.isnan(old)])
        _ratio(test, int(failing.sum()), failing, "no longer had a number", "matched record")
        return
    with np.errstate(over="ignore"):
        allowed = np.abs(old) * float(limit[:-1]) / 100 if isinstance(limit, str) else limit or 0
        # Decimals such as 0.1 are not exact in binary, and a move of just the limit must pass.
        moved = np.abs(new - old) > allowed + 1e-12 * np.abs(old)
    failing = np.zeros(subject.table.rows, bool)
    failing[rows[moved]] = True
    checked = int(np.count_nonzero(~np.isnan(new) & ~np.isnan(old)))
    _ratio(test, checked, failing, f"moved by over {limit}", "matched record")


def _match(
    keys: Keys, numbers: Numbers, old_keys: Keys, old_numbers: Numbers
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Records that share an identity are matched in the order of their numbers."""
    (order, new), (old_order, old) = _sorted(keys, numbers), _sorted(old_keys, old_numbers)
    first, after = np.searchsorted(old, new), np.searchsorted(old, new, "right")
    nth = np.arange(len(new)) - np.searchsorted(new, new)
    found = first < after
    return order[found], old_order[np.minimum(first + nth, after - 1)[found]]


def _sorted(keys: Keys, numbers: Numbers) -> tuple[NDArray[np.intp], Keys]:
    order = np.argsort(keys)
    ordered = keys[order]
    same = ordered[1:] == ordered[:-1]
    tied = (
        np.flatnonzero(np.append(same, False) | np.insert(same, 0, False)) if len(keys) else order
    )
    order[tied] = order[tied][np.lexsort((numbers[order[tied]], ordered[tied]))]
    return order, ordered


def _duplicates(subject: Subject, test: Test) -> None:
    entities = np.array(subject.resolve(subject.table_name, subject.fields), np.uint64)
    failing = _repeats(np.arange(len(entities)), entities, len(entities))
    _ratio(test, len(entities), failing, "duplicated an earlier one")


def min_records(test: Test, rows: int) -> None:
    test.checked, test.message = rows, counted(rows, "record")
    test.achieve(Fraction(rows))


def size_change(test: Test, rows: int, before: int | None) -> None:
    if not before:
        raise NotEvaluatedError("No records have been delivered yet to compare with")
    test.checked = rows
    test.achieve(Fraction(100 * abs(rows - before), before))
    test.message = f"{counted(rows, 'record')}, against {before:,} in the last delivery"


# The kinds that look at the records of one table.
EVALUATORS: dict[str, Callable[[Subject, Test], None]] = {
    "uniqueness": _uniqueness,
    "fill_rate": _filled,
    "required": _filled,
    "type": _each_value,
    "custom": _each_value,
    "stability": _stability,
    "records_per_input": _records_per_input,
    "completeness": _completeness,
    "duplicates": _duplicates,
}
