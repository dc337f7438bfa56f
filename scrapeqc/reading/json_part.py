"""JSON Lines: one object on each line."""

import contextlib
import dataclasses
import io
import itertools
import json
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path

import duckdb

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.cells import Cell, Kind, json_cell
from scrapeqc.reading.encoding import as_utf8
from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.json_tokens import MOST_KEYS_BY_PATH, KeyedQuery, Tokens, struct_names
from scrapeqc.reading.lines import read_head, read_lines, read_tail
from scrapeqc.reading.part import HeadValue, Part, scratch_file
from scrapeqc.reading.query import Query, file_literal, literal
from scrapeqc.reading.report import Report
from scrapeqc.reading.shape import Shape, fields_of
from scrapeqc.reading.shortcuts import Shortcut, json_shortcut

_TAIL_BYTES = 1024
_NOTHING = Shape()
_KINDS = {
    int: Kind.NUMBER,
    float: Kind.NUMBER,
    bool: Kind.BOOLEAN,
    list: Kind.ARRAY,
    dict: Kind.OBJECT,
}
_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^"\[\]{}]+'


class _Sight(IntEnum):
    """The keys that were seen in the objects at a path."""

    NO_KEYS = 0
    FIELDS = 1
    DATA = 2


class JsonPart(Part):
    def __init__(
        self, name: str, path: Path, scratch: Path, report: Report, unit: str = "line"
    ) -> None:
        """`unit` is what a line of `path` is called in a message."""
        super().__init__(name, path, scratch, report)
        self.unit = unit
        self._shapes: dict[KeyPath, Shape | None] = {}
        self._head_records = 1

    def read_head(self) -> None:
        lines, whole = read_head(self.name, self.path)
        writer = RecordWriter(self.name, io.BytesIO(), Report(), self.unit)
        writer.write_lines(enumerate(lines, 1))
        self._learn(writer.shape)
        self._head_records = writer.records
        wide = any(len(shape.keys) > MOST_KEYS_BY_PATH for shape in self._shapes.values() if shape)
        # Whether an object's keys are data can be told only from all the records.
        may_be_data = any(
            shape is None or shape.keys_are_codes for path, shape in self._shapes.items() if path
        )
        is_odd = whole or wide or may_be_data or writer.changed or not self.fields
        if is_odd or _is_cut_off(self.path):
            self.survey()

    def take_head(self, other: "JsonPart") -> None:
        """As `read_head`, where another part has read the same one."""
        self._shapes, self._head_records = other._shapes, other._head_records
        self.fields = other.fields

    def survey(self) -> None:
        source = as_utf8(self.name, self.path, self.scratch, self.report)
        self.rewrite(lambda writer: writer.write_file(source))

    def rewrite(self, write_records: Callable[[RecordWriter], None]) -> None:
        """Make the part of whatever records the function writes."""
        copy = scratch_file(self.scratch)
        with copy.open("wb") as target:
            writer = RecordWriter(self.name, target, self.report, self.unit)
            write_records(writer)
        if self.report.damage and not writer.records:
            why, lines = next(iter(self.report.damage.items()))
            raise InputError(f"{self.name} has no record that can be read: {why} ({lines})")
        self.path, self.surveyed = copy, True
        self._learn(writer.shape)

    def _learn(self, shape: Shape) -> None:
        self._shapes = dict(shape.objects_by_path())
        self.fields = list(fields_of(self._shapes))
        if len(self.fields) > limits.FIELDS:
            raise limits.too_many_fields(self.name)

    def glance(self, fields: list[Field], records: int) -> list[list[HeadValue]]:
        found = []
        for line in itertools.islice(read_lines(self.name, self.path), records):
            with contextlib.suppress(ValueError, RecursionError):
                found.append(json.loads(line))
        return [[_glance_at(record, field.path) for record in found] for field in fields]

    def query(self) -> Query:
        query = Query(
            f"read_ndjson_objects({file_literal(self.path)}, compression = 'uncompressed',"
            f" hive_partitioning = false, maximum_object_size = {limits.RECORD_BYTES})"
        )
        query.surprises.append(query.define("NOT prefix(json, '{')"))
        query.surprises.append(query.define(f"strlen(json) >= {limits.RECORD_BYTES}"))
        return query

    def proved_query(self) -> Query:
        def read_keys(keys: list[str]) -> str:
            types = ", ".join(f"{literal(key)}: 'JSON'" for key in keys)
            return self._read_json(f"records = true, columns = {{{types}}}")

        keys = self._keys
        return KeyedQuery(read_keys) if keys and struct_names(keys) == keys else self.query()

    def lane_query(self, connection: duckdb.DuckDBPyConnection) -> Query:
        """Where DuckDB detects the keys itself, it refuses any other."""
        source = self._read_json(f"maximum_depth = 1, sample_size = {self._head_records}")
        detected = connection.sql(f"FROM {source}")
        if set(detected.columns) != set(self._keys) or set(map(str, detected.types)) != {"JSON"}:
            return self.query()
        query = KeyedQuery(lambda _: source)
        # A line that is only null has no value either.
        query.surprises.append(f"coalesce({', '.join(map(query.token, detected.columns))}) IS NULL")
        return query

    @property
    def _keys(self) -> list[str]:
        return list(dict.fromkeys(str(field.path[0]) for field in self.fields))

    def _read_json(self, options: str) -> str:
        return f"""read_json({file_literal(self.path)}, format = 'newline_delimited', {options},
            compression = 'uncompressed', hive_partitioning = false,
            maximum_object_size = {limits.RECORD_BYTES})"""

    def cell(self, query: Query, fields: list[Field]) -> Cell:
        tokens = Tokens(query, self._shapes, fields)
        token = query.spread([tokens.at(field.path) for field in fields] or ["(NULL::VARCHAR)"])
        within = query.beside(token, [self._sight(field.path) for field in fields])
        elements = query.beside(token, [self._sight((*field.path, None)) for field in fields])
        if not self.surveyed:
            room = limits.NESTING - max((len(field.path) for field in fields), default=0)
            too_deep = query.define(_is_deeper(token, room), token)
            query.surprises.append(too_deep)
            # Some of DuckDB's JSON functions recurse, and must not meet such a value.
            token = query.define(f"CASE WHEN NOT {too_deep} THEN {token} END", too_deep)
        cell = json_cell(query, token)

        def holds_objects(sight: _Sight) -> str:
            return f"""({cell.kind} >= {Kind.ARRAY:d} AND CASE WHEN {cell.has_kind(Kind.OBJECT)}
                THEN {within} = {sight:d}
                ELSE {elements} = {sight:d} AND contains({token}, '{{"') END)"""

        query.surprises.append(holds_objects(_Sight.NO_KEYS))
        return dataclasses.replace(cell, opened=holds_objects(_Sight.FIELDS))

    def shortcut(self, query: Query, field: Field, kind: Kind) -> Shortcut:
        token = Tokens(query, self._shapes, [field]).at(field.path)
        return json_shortcut(
            query, token, kind, may_be_null=len(field.path) > 1 or not isinstance(query, KeyedQuery)
        )

    def _sight(self, path: KeyPath) -> int:
        shape = self._shapes.get(path, _NOTHING)
        sight = _Sight.DATA if shape is None else _Sight.FIELDS if shape.keys else _Sight.NO_KEYS
        return sight.value


def _is_cut_off(path: Path) -> bool:
    """The commonest damage, which a scan would meet only at its very end."""
    return not read_tail(path, _TAIL_BYTES).rstrip().endswith(b"}")


def _glance_at(value: object, path: KeyPath) -> HeadValue:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str):
        return (Kind.TEXT, value) if value.strip() else (Kind.EMPTY, "")
    if value is None or value in ([], {}):
        return Kind.EMPTY, ""
    return _KINDS[type(value)], str(value)


def _is_deeper(token: str, levels: int) -> str:
    """Keeps only the brackets, and takes the innermost pairs away once for each level."""
    brackets = f"regexp_replace({token}, {literal(_ALL_BUT_BRACKETS)}, '', 'g')"
    rest = f"replace(replace({brackets}, '{{', '['), '}}', ']')"
    for _ in range(levels):
        rest = f"replace({rest}, '[]', '')"
    openings = f"strlen({token}) - strlen(replace(replace({token}, '[', ''), '{{', ''))"
    return f"""CASE WHEN {token} IS NULL OR {token} < '[' OR strlen({token}) <= {2 * levels}
        THEN false WHEN {openings} <= {levels} THEN false ELSE {rest} != '' END"""
