"""One file of a table, in a form that DuckDB scans."""

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from scrapeqc.reading.cells import Cell
from scrapeqc.reading.fields import Field
from scrapeqc.reading.query import Query, any_of
from scrapeqc.reading.report import Report


def scratch_file(scratch: Path) -> Path:
    """A new path of our own naming, so that no name that a user chose becomes a path."""
    return Path(tempfile.mkdtemp(dir=scratch), "data")


class Part(ABC):
    """A part is first known by its head alone, and the scan proves the rest to be alike.

    Where the proof fails, `survey` reads the whole file in Python, which is slower but forgiving.
    """

    def __init__(self, name: str, path: Path, scratch: Path) -> None:
        self.name = name
        self.path = path
        self.scratch = scratch
        self.report = Report()
        self.surveyed = False
        self.fields: list[Field] = []

    @abstractmethod
    def survey(self) -> None:
        """Learn every field, and point `path` at a copy that holds only the sound records."""

    @abstractmethod
    def query(self) -> Query:
        """A query with one row for each record."""

    @abstractmethod
    def cell(self, query: Query, fields: list[Field]) -> Cell:
        """Turn each row of the query into one row for each of the fields.

        Fields inside a list get their rows once for each element of the list.
        """

    def surprise(self, query: Query) -> str:
        """Whether a row of the query calls for a survey."""
        return any_of([] if self.surveyed else query.surprises)
