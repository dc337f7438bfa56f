"""The form behind the threshold table, for Edit QC and Django admin alike.

Each line posts what it showed beside its inputs, and only cells that differ from that are saved.
So saving never pins a learned bound, nor undoes what someone else changed in another cell.
A template renders, for each of `form.lines`, a hidden input from `shown_name` and `shown`,
text inputs from `min` and `max`, and checkboxes from `ignore` and (if set) `ignore_field`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

import scrapeqc
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.qc.edits import edit_thresholds
from apps.qc.thresholds import ThresholdRow
from apps.qc.typed_numbers import read_number
from apps.robots.models import Robot

BOUNDS = ("min", "max")


class _Shown(msgspec.Struct, array_like=True):
    metric: str
    field: str | None
    cells: dict[str, str | bool]


@dataclass(frozen=True)
class Cell:
    name: str
    value: str | bool
    error: str


@dataclass(frozen=True)
class Line:
    row: ThresholdRow
    shown_name: str
    shown: str
    min: Cell
    max: Cell
    ignore: Cell
    ignore_field: Cell | None  # on the first line of each field
    latest: str
    outside: bool  # the latest value is outside the bounds


class ThresholdForm:
    """`rows` are the rows to show: the whole table, or one page of it."""

    def __init__(self, rows: Sequence[ThresholdRow], data: Mapping[str, Any] | None = None) -> None:
        self.rows = rows
        self.metrics: dict[str, dict[str, float | bool | None]] = {}
        self.fields: dict[str, bool] = {}
        self.errors: dict[tuple[str, str], str] = {}  # by metric and cell
        self.error = ""  # about the form as a whole
        self._typed: dict[tuple[str, str], str | bool] = {}
        if data is not None:
            self._read(data)

    @property
    def changed(self) -> bool:
        return bool(self.metrics or self.fields)

    def save(self, *, actor: Actor, robot: Robot) -> bool:
        """Save every change and return True, or save none and leave the errors on the form."""
        if not self.error:
            try:
                edit_thresholds(actor=actor, robot=robot, metrics=self.metrics, fields=self.fields)
            except Invalid as error:
                self.error = f"Nothing was saved. {error.message}"
        return not self.error

    @property
    def lines(self) -> Iterator[Line]:
        fields_seen: set[str | None] = {None}
        for number, row in enumerate(self.rows):
            yield self._line(number, row, starts_field=row.field not in fields_seen)
            fields_seen.add(row.field)

    def _line(self, number: int, row: ThresholdRow, *, starts_field: bool) -> Line:
        shown: dict[str, str | bool] = {
            "min": _bound_text(row.min, typed=bool(row.min_by)),
            "max": _bound_text(row.max, typed=bool(row.max_by)),
            "ignore": bool(row.ignore_by),
        }
        if starts_field:
            shown["ignore_field"] = row.field_ignored
        cells = {
            part: Cell(
                name=f"{part}-{number}",
                value=self._typed.get((row.metric, part), value),
                error=self.errors.get((row.metric, part), ""),
            )
            for part, value in shown.items()
        }
        return Line(
            row=row,
            shown_name=f"shown-{number}",
            # Escaped to ASCII: a browser would rewrite a line break in a metric's name.
            shown=json.dumps([row.metric, row.field, shown]),
            min=cells["min"],
            max=cells["max"],
            ignore=cells["ignore"],
            ignore_field=cells.get("ignore_field"),
            latest="" if row.latest is None else scrapeqc.format_number(row.latest),
            outside=not row.ignore and _is_outside(row),
        )

    def _read(self, data: Mapping[str, Any]) -> None:
        for name in data:
            if not name.startswith("shown-"):
                continue
            try:
                shown = msgspec.convert(json.loads(data[name]), _Shown)
            except (ValueError, RecursionError):
                self.error = "The form arrived damaged. Reload the page and try again."
                return
            self._read_line(shown, data, name.removeprefix("shown-"))
        for row in self.rows:
            self._check_order(row)
        if self.errors:
            cells = "cell" if len(self.errors) == 1 else f"{len(self.errors)} cells"
            self.error = f"Nothing was saved. Correct the {cells} marked below."

    def _read_line(self, shown: _Shown, data: Mapping[str, Any], number: str) -> None:
        for part, before in shown.cells.items():
            name = f"{part}-{number}"
            typed = str(data.get(name, before)).strip() if part in BOUNDS else name in data
            if typed == before:
                continue
            self._typed[shown.metric, part] = typed
            if part == "ignore_field":
                self.fields[shown.field or ""] = bool(typed)
                continue
            try:
                value = typed if isinstance(typed, bool) else _read_bound(typed, shown.metric)
            except Invalid as error:
                self.errors[shown.metric, part] = error.message
            else:
                self.metrics.setdefault(shown.metric, {})[part] = value

    def _check_order(self, row: ThresholdRow) -> None:
        change = self.metrics.get(row.metric, {})
        low = change.get("min", row.min if row.min_by else None)
        high = change.get("max", row.max if row.max_by else None)
        if low is not None and high is not None and low > high:
            part = "min" if "min" in change else "max"
            self.errors.setdefault((row.metric, part), "The min is above the max.")


def matching(rows: Sequence[ThresholdRow], search: str) -> list[ThresholdRow]:
    wanted = search.strip().casefold()
    return [row for row in rows if wanted in row.metric.casefold()]


def _read_bound(typed: str, metric: str) -> float | None:
    """An emptied cell resets its bound."""
    is_count = metric.rpartition("/")[2] in ("rows", "emits") or metric.endswith(("_cnt", "_dist"))
    return read_number(typed, is_count=is_count) if typed else None


def _bound_text(bound: float | None, *, typed: bool) -> str:
    if bound is None:
        return ""
    if typed:
        return repr(bound).removesuffix(".0")  # every digit that was typed
    return scrapeqc.format_number(bound).replace(",", "")


def _is_outside(row: ThresholdRow) -> bool:
    if row.latest is None:
        return False
    return (row.min is not None and row.latest < row.min) or (
        row.max is not None and row.latest > row.max
    )
