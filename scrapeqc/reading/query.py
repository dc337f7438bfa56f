"""Builds the SELECT of one pass. Users' text enters it only through `literal`."""

import glob
from collections.abc import Sequence
from pathlib import Path

from scrapeqc.reading.fields import Field


def literal(text: str) -> str:
    pieces = ("'" + piece.replace("'", "''") + "'" for piece in text.split("\0"))
    return f"({' || chr(0) || '.join(pieces)})" if "\0" in text else next(pieces)


def file_literal(path: Path) -> str:
    return literal(glob.escape(str(path.absolute())))


def any_of(conditions: Sequence[str]) -> str:
    """1 or 0, and never NULL."""
    return f"(({' OR '.join(dict.fromkeys(conditions)) or 'false'}) IS TRUE)::UTINYINT"


class Query:
    """Named values, stacked in layers so that DuckDB computes each of them once."""

    def __init__(self, source: str, *, is_serial: bool = False) -> None:
        self._source = source
        self.is_serial = is_serial
        self._layers: list[list[str]] = []
        self._names: dict[str, str] = {}
        self._depths: dict[str, int] = {}
        # Conditions that hold for a record or a value that the part did not expect.
        self.surprises: list[str] = []
        # Conditions that hold for the first list element of a record.
        self.record_starts: list[str] = []
        # How many lists deep the objects are in which new keys are looked for, if any are.
        self.finds_new_fields_in: int | None = None
        self.last_spread = ""
        # All the fields that the query is for, so that they can be taken out of a record together.
        self.fields: list[Field] = []

    def define(self, expression: str, *inputs: str) -> str:
        """Name an expression. `inputs` are the named values that it uses."""
        if expression not in self._names:
            name = self._names[expression] = f"v{len(self._names)}"
            depth = self._depths[name] = 1 + max(
                (self._depths.get(used, -1) for used in inputs), default=-1
            )
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth].append(f"{expression} AS {name}")
        return self._names[expression]

    def spread(self, values: Sequence[str]) -> str:
        """Give each of the values a row of its own.

        One expression then serves every field, and planning takes no longer for a wide table.
        """
        unnested = f"unnest([{', '.join(values)}])"
        self.last_spread = self.define(unnested, *self._depths) if values[1:] else values[0]
        return self.last_spread

    def beside(self, spread: str, constants: Sequence[int]) -> str:
        """One of the constants for each of the values that were spread."""
        if len(constants) <= 1:
            return str(sum(constants))
        name = f"{spread}_{len(self._depths)}"
        depth = self._depths[name] = self._depths[spread]
        self._layers[depth].append(f"unnest({list(constants)}::USMALLINT[]) AS {name}")
        return name

    def keep_rows(self, rows: Sequence[int], or_surprising: bool) -> None:
        """Keep only the given rows, counted from 0. Call it before `spread`."""
        source = f"({self.select(['*', 'row_number() OVER () - 1 AS row_number'])})"
        kept = [f"row_number IN {tuple(rows)}", *(self.surprises if or_surprising else ())]
        self._source, self._layers = f"(FROM {source} WHERE {' OR '.join(kept)})", []
        self._depths = {}

    def select(self, outputs: list[str]) -> str:
        source = self._source
        for layer in self._layers:
            source = f"(SELECT *, {', '.join(layer)} FROM {source})"
        return f"SELECT {', '.join(outputs)} FROM {source}"
