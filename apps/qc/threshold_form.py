"""The threshold table as a form, for Edit QC and Django admin alike.

Each cell is posted with the value that it was shown with, so only what this person changed is
saved, and a cell that someone else changed meanwhile is not overwritten unseen.
"""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest

from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid, WrongState
from apps.accounts.roles import Permission
from apps.qc.edits import edit_thresholds
from apps.qc.services import require_thresholds
from apps.qc.thresholds import ThresholdRow
from apps.robots.jobs import lock_robot
from apps.robots.models import Robot

# A page posts at most eight inputs a metric, which stays under Django's default limit of 1,000.
METRICS_PER_PAGE = 120
TICKED = "on"
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_COUNT = re.compile(r"(.*/)?(rows|emits)|.*_(cnt|dist)")


def cell_name(part: str, subject: str) -> str:
    """A field's name may hold anything, and not all of that survives in an input's name."""
    digest = hashlib.sha256(subject.encode(errors="surrogatepass")).hexdigest()
    return f"{part}-{digest[:16]}"


def read_bound(text: str, metric: str) -> float | None:
    """None for an empty cell. Raises ValueError with words for the person who typed it."""
    text = "".join(text.split()).replace("−", "-")
    if not text:
        return None
    if _GROUPED.fullmatch(text):
        if text.count(",") == 1 and "." not in text and not _COUNT.fullmatch(metric):
            raise ValueError(f"Type {text.replace(',', '')} or {text.replace(',', '.')}.")
        text = text.replace(",", "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("Type a number, such as 1200 or 0.5.")
    return number


@dataclass
class Cell:
    name: str
    saved: str
    text: str
    changed: bool = False
    error: str = ""


@dataclass
class Line:
    row: ThresholdRow
    min: Cell
    max: Cell
    ignore: Cell
    field: Cell | None  # whether the whole field is ignored


class Sheet:
    def __init__(self, rows: Sequence[ThresholdRow], data: Mapping[str, Any] | None = None) -> None:
        """With `data`, the sheet holds only the rows that were on the posted page."""
        self._data = data or {}
        self.metrics: dict[str, dict[str, Any] | None] = {}
        self.fields: dict[str, bool] = {}
        self.lines = [
            self._line(row)
            for row in rows
            if data is None or f"was-{cell_name('min', row.metric)}" in data
        ]

    @property
    def valid(self) -> bool:
        return not any(line.min.error or line.max.error for line in self.lines)

    @property
    def lost_changes(self) -> bool:
        """Whether a changed cell belongs to a metric that the robot has since lost."""
        known = {c.name for x in self.lines for c in (x.min, x.max, x.ignore, x.field) if c}
        shown = [key.removeprefix("was-") for key in self._data if key.startswith("was-")]
        return any(self._cell(name, "").changed for name in shown if name not in known)

    def outdated_by(self, edits: Mapping[str, Any]) -> bool:
        """Whether a bound of a changed metric was typed or reset since the rows were read."""
        return any(
            cell.saved != (_exact(typed[part]["value"]) if part in typed else "")
            for line in self.lines
            if line.row.metric in self.metrics
            for typed in [edits.get(line.row.metric, {})]
            for part, cell in (("min", line.min), ("max", line.max))
        )

    def _cell(self, name: str, saved: str) -> Cell:
        was, text = self._data.get(f"was-{name}"), self._data.get(name, "").strip()
        if was is None or text == was:
            return Cell(name, saved, saved)
        return Cell(name, saved, text, changed=True)

    def _line(self, row: ThresholdRow) -> Line:
        line = Line(
            row,
            min=self._cell(cell_name("min", row.metric), _exact(row.min) if row.min_by else ""),
            max=self._cell(cell_name("max", row.metric), _exact(row.max) if row.max_by else ""),
            ignore=self._cell(cell_name("ignore", row.metric), TICKED if row.ignore_by else ""),
            field=None,
        )
        if row.field is not None:
            ignored = TICKED if row.field_ignored else ""
            line.field = self._cell(cell_name("field", row.field), ignored)
            if line.field.changed:
                self.fields[row.field] = bool(line.field.text)
        if self._data.get("reset") == line.min.name:
            self.metrics[row.metric] = None
            cells = (line.min, line.max, line.ignore)
            if any(self._data.get(f"was-{c.name}", c.saved) != c.saved for c in cells):
                line.min.error = "Someone changed this metric meanwhile. Reset again to undo that."
        elif change := self._read_changes(line):
            self.metrics[row.metric] = change
        return line

    def _read_changes(self, line: Line) -> dict[str, Any]:
        row = line.row
        change: dict[str, Any] = {"ignore": bool(line.ignore.text)} if line.ignore.changed else {}
        for part, cell in (("min", line.min), ("max", line.max)):
            if not cell.changed:
                continue
            try:
                change[part] = read_bound(cell.text.removesuffix(row.unit), row.metric)
            except ValueError as error:
                cell.error = str(error)
            if cell.saved not in (self._data[f"was-{cell.name}"], cell.text):
                theirs = f"set this to {cell.saved}" if cell.saved else "reset this"
                cell.error = f"Someone {theirs} meanwhile. Save again to replace it."
        low = change.get("min", row.min if row.min_by else None)
        high = change.get("max", row.max if row.max_by else None)
        if low is not None and high is not None and low > high:
            cell = line.min if line.min.changed else line.max
            cell.error = cell.error or "The min is above the max."
        return change


def save_sheet(request: HttpRequest, actor: Actor, robot: Robot, sheet: Sheet) -> bool:
    """Save every change or none, and tell the person which."""
    if not sheet.valid:
        messages.error(request, "Nothing was saved. Correct the marked cells and save again.")
        return False
    try:
        with actor.changing(robot.organization, Permission.MANAGE_THRESHOLDS):
            if sheet.outdated_by(require_thresholds(lock_robot(robot)).edits):
                raise WrongState(
                    "Someone saved at the same moment. Save again to see their change."
                )
            edit_thresholds(actor=actor, robot=robot, metrics=sheet.metrics, fields=sheet.fields)
    except (Invalid, WrongState) as error:
        messages.error(request, error.message)
        return False
    if sheet.lost_changes:
        messages.error(request, "Changes to metrics that the robot no longer has were left out.")
    saved = "Saved. The changes apply from the next verdict on."
    messages.success(request, saved if sheet.metrics or sheet.fields else "Nothing had changed.")
    return True


def listing(rows: list[ThresholdRow], query: Mapping[str, Any]) -> dict[str, Any]:
    """The `page` of rows that an address asks for, and the `filters` with their counts."""
    filters = {
        "": ("All metrics", rows),
        "core": ("Core", [row for row in rows if not row.evidence]),
        "failed": ("Failed in the latest run", [row for row in rows if row.failed]),
        "edited": ("Edited", [row for row in rows if row.edited or row.field_ignored]),
    }
    shown = query["show"] if query.get("show") in filters else ""
    term = query.get("q", "").strip().lower()
    matching = by_field([row for row in filters[shown][1] if term in row.metric.lower()])
    return {
        "page": Paginator(matching, METRICS_PER_PAGE).get_page(query.get("page")),
        "shown": shown,
        "filters": [(key, label, len(own)) for key, (label, own) in filters.items()],
    }


def by_field(rows: list[ThresholdRow]) -> list[ThresholdRow]:
    """The global metrics first, then each field's together; core ones before further ones."""
    return sorted(rows, key=lambda row: ((row.field or "").lower(), row.field or "", row.evidence))


def _exact(value: float | None) -> str:
    return repr(value).removesuffix(".0")
