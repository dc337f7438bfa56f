"""One file of a table, in a form that DuckDB scans."""

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

import duckdb

from scrapeqc.reading.cells import Cell, Kind
from scrapeqc.reading.fields import Field
from scrapeqc.reading.query import Query, any_of
from scrapeqc.reading.report import Report
from scrapeqc.reading.shortcuts import Shortcut

# A value's likely kind, and its text, which is empty if it is.
HeadValue = tuple[Kind, str]


def scratch_file(scratch: Path) -> Path:
    """A new path of our own naming, so that no name that a user chose becomes a path."""
    return Path(tempfile.mkdtemp(dir=scratch), "data")


class Part(ABC):
    """A part is first known by its head alone, and the scan proves the rest to be alike.

    Where the proof fails, `survey` reads the whole file in Python, which is slower but forgiving.
    """

    def __init__(self, name: str, path: Path, scratch: Path, report: Report) -> None:
        self.name = name
        self.path = path
        self.scratch = scratch
        self.report = report
        self.surveyed = False
        self.fields: list[Field] = []
        # The fields that are expected to hold one kind of value, and so may take a shortcut.
        self.plain: dict[Field, Kind] = {}
        self.head: dict[Field, list[HeadValue]] | None = None

    @abstractmethod
    def survey(self) -> None:
        """Learn every field, and point `path` at a copy that holds only the sound records."""

    @abstractmethod
    def glance(self, fields: list[Field], records: int) -> list[list[HeadValue]]:
        """Each field's values in the first records, roughly: a hint for planning, no measure."""

    @abstractmethod
    def query(self) -> Query:
        """A query with one row for each record."""

    @abstractmethod
    def cell(self, query: Query, fields: list[Field]) -> Cell:
        """Turn each row of the query into one row for each of the fields.

        Fields inside a list get their rows once for each element of the list.
        """

    @abstractmethod
    def shortcut(self, query: Query, field: Field, kind: Kind) -> Shortcut | None:
        """A cheaper cell for a field outside lists, if there is one for that kind."""

    def missed(self, field: Field) -> None:
        """The field's shortcut met a value that it cannot measure."""
        del self.plain[field]

    def streaming_query(self) -> Query:
        """As `query`, for a reader that passes rows on at once, and cannot start over."""
        return self.query()

    def proved_query(self) -> Query:
        """As `query`, where a survey or an earlier pass has proved each record's own keys."""
        return self.query()

    def lane_query(self, connection: duckdb.DuckDBPyConnection) -> Query:
        """As `query`, where every field outside lists will be read."""
        return self.query()

    def own_cell(self, query: Query, field: Field) -> Cell:
        """The cell of one field outside lists, with no rows of its own."""
        shortcut = self.shortcut(query, field, self.plain[field]) if field in self.plain else None
        return shortcut or self.cell(query, [field])

    def surprise(self, query: Query) -> str:
        """Whether a row of the query calls for a survey."""
        return any_of([] if self.surveyed else query.surprises)
