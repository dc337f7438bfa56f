"""Parquet, copied to JSON Lines by DuckDB."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.database import connect
from scrapeqc.reading.exports import open_lines
from scrapeqc.reading.part import Part, scratch_file
from scrapeqc.reading.query import file_literal, literal
from scrapeqc.reading.report import Report
from scrapeqc.reading.unpacking import File
from scrapeqc.wording import printable

_ROWS_AT_ONCE = 2048
_COLUMNS_AT_ONCE = 500


@dataclass
class _Node:
    """The file's own schema. DuckDB renames one of `sku` and `SKU`, and this does not."""

    name: str
    repeated: bool
    children: list["_Node"]


def open_parquet(file: File, scratch: Path, budget: limits.Budget) -> Part:
    copy, path = scratch_file(scratch), file_literal(file.path)
    try:
        with connect(scratch) as connection, copy.open("wb") as target:
            schema = connection.sql(
                f"SELECT name, repetition_type, num_children FROM parquet_schema({path})"
            )
            root = _tree(file.name, iter(schema.fetchall()), 0)
            if len(root.children) > limits.FIELDS:
                raise limits.too_many_fields(file.name)
            source = f"read_parquet({path}, hive_partitioning = false)"
            types = connection.sql(f"FROM {source}").types
            columns = [f"c{at}" for at in range(len(types))]
            table = f"{source} AS t({', '.join(columns)})"
            texts = [c for c, kind in zip(columns, types, strict=True) if kind.id == "varchar"]
            _check_size(file, connection, table, texts)
            connection.execute(f"SELECT {_object(columns, types, root, 0)} FROM {table}")
            while rows := connection.fetchmany(_ROWS_AT_ONCE):
                lines = "".join([f"{text}\n" for (text,) in rows]).encode()
                budget.add_converted(file.name, target.write(lines))
    except duckdb.Error as error:
        cause = printable(str(error).split("\n")[0].replace(str(file.path), file.name))
        raise InputError(
            f"{file.name} is a cut-off, corrupt or encrypted Parquet file: {cause}"
        ) from error
    return open_lines(file.name, copy, scratch, Report(), "record")


def _check_size(
    file: File, connection: duckdb.DuckDBPyConnection, table: str, texts: list[str]
) -> None:
    """A value counts as at least a byte, and text as often as it is repeated."""
    [(declared,)] = connection.sql(
        "SELECT sum(greatest(num_values, row_group_num_rows, total_uncompressed_size))"
        f" FROM parquet_metadata({file_literal(file.path)})"
    ).fetchall()
    limits.check_ratio(file.name, file.size, declared or 0)
    for at in range(0, len(texts), _COLUMNS_AT_ONCE):
        sums = ", ".join(f"sum(strlen({text}))" for text in texts[at : at + _COLUMNS_AT_ONCE])
        [sizes] = connection.sql(f"SELECT {sums} FROM {table}").fetchall()
        limits.check_ratio(file.name, file.size, sum(filter(None, sizes)))


def _tree(file: str, rows: Iterator[tuple[Any, ...]], depth: int) -> _Node:
    if depth > 2 * limits.NESTING:
        raise limits.too_deep(file)
    name, repetition, count = next(rows)
    children = [_tree(file, rows, depth + 1) for _ in range(count or 0)]
    return _Node(name, repetition == "REPEATED", children)


def _object(values: list[str], types: list[Any], node: _Node, depth: int) -> str:
    pairs = (
        (literal(child.name), _json(value, kind, child, depth + 1))
        for value, kind, child in zip(values, types, node.children, strict=True)
    )
    return f"json_object({', '.join(itertools.chain(*pairs))})"


def _json(value: str, kind: Any, node: _Node, depth: int) -> str:
    """The value in a form that becomes JSON with no digit lost or gained."""
    if kind.id == "struct" and len(kind.children) == len(node.children):
        types = [inner for _, inner in kind.children]
        members = [f"struct_extract_at({value}, {at + 1})" for at in range(len(types))]
        return f"CASE WHEN {value} IS NOT NULL THEN {_object(members, types, node, depth)} END"
    if kind.id == "list":
        element = _json(f"e{depth}", kind.children[0][1], _element(node), depth + 1)
        return f"list_transform({value}, lambda e{depth}: {element})"
    if kind.id == "decimal":
        return rf"regexp_replace({value}::VARCHAR, '^(-?)\.', '\10.')::JSON"
    if kind.id == "float":
        return f"{value}::VARCHAR::DOUBLE"
    if kind.id == "timestamp with time zone":
        return f"replace(make_timestamp(epoch_us({value}))::VARCHAR, ' ', 'T') || '+00:00'"
    if kind.id.startswith("timestamp"):
        return f"replace({value}::VARCHAR, ' ', 'T')"
    if kind.id == "blob":
        return f"coalesce(try(decode({value})), {value}::VARCHAR)"
    return value


def _element(node: _Node) -> _Node:
    """Lists have three levels in today's files, and one or two in older ones."""
    if node.repeated or not node.children:
        return _Node(node.name, False, node.children)
    middle = node.children[0]
    if len(middle.children) == 1 and middle.name != "array":
        return middle.children[0]
    return _Node(middle.name, False, middle.children)
