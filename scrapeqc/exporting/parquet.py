"""Parquet. A column is of numbers or booleans only if that loses nothing, and otherwise text."""

from pathlib import Path
from typing import Any

from msgspec import Raw

from scrapeqc.browsing import text_of
from scrapeqc.exporting.blocks import Column, blocks
from scrapeqc.exporting.names import Names
from scrapeqc.exporting.numerals import fits_double, is_whole
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.reading.database import connect
from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.query import file_literal, literal
from scrapeqc.reading.records import Numeral, encode
from scrapeqc.wording import printable

# Each type is a bit in the set of types that can hold a value.
_TYPES = {"BOOLEAN": 1, "BIGINT": 2, "DOUBLE": 4}
_ANY = sum(_TYPES.values())
_DUCKDB_OBJECT_BYTES = 2**24
_ROW_GROUP_BYTES, _MOST_GROUP_ROWS = 2**25, 122_880


def write_parquet(sheet: Sheet, target: Path) -> None:
    # Parquet has no file without a column.
    header = sheet.header or ["empty"]
    keys = [f"c{at}" for at in range(len(header))]
    fitting, rows, longest = [_ANY] * len(header), 0, _DUCKDB_OBJECT_BYTES
    staged = scratch_file(sheet.scratch)
    with staged.open("wb") as file:
        # A line holds a list for each column of a block.
        for count, columns in blocks(sheet.lines()):
            for at, column in enumerate(columns):
                fitting[at] = fitting[at] and fitting[at] & _types_for_all(column)
            lists = [Raw(_as_texts(column)) for column in columns] or [Raw(encode([None] * count))]
            longest = max(longest, file.write(encode(dict(zip(keys, lists, strict=True))) + b"\n"))
            rows += count
    group_rows = min(_MOST_GROUP_ROWS, 1 + _ROW_GROUP_BYTES * rows // (staged.stat().st_size + 1))
    names = map(Names().claim, (printable(name, len(name)) for name in header))
    outputs = [
        f"unnest({key})::{_narrowest(types)} AS {_identifier(name)}"
        for key, types, name in zip(keys, fitting, names, strict=True)
    ]
    with connect(sheet.scratch, len(header)) as connection:
        # DuckDB would otherwise hold five row groups before it writes one.
        connection.execute("SET write_buffer_row_group_count = 1")
        connection.execute(
            f"""COPY (SELECT {", ".join(outputs)} FROM read_json({file_literal(staged)},
                format = 'newline_delimited', records = true, hive_partitioning = false,
                maximum_object_size = {longest},
                columns = {{{", ".join(f"{key}: 'VARCHAR[]'" for key in keys)}}}))
            TO {literal(str(target.absolute()))} (FORMAT parquet, ROW_GROUP_SIZE {group_rows})"""
        )
    staged.unlink()


def _as_texts(column: Column) -> bytes:
    """As a JSON list."""
    if column.is_bare:
        return (b'["%b"]' % column.json[1:-1].replace(b",", b'","')).replace(b'"null"', b"null")
    return encode(column.texts or [None if own is None else text_of(own) for own in column.values])


def _types_for_all(column: Column) -> int:
    if not column.is_bare:
        return 0
    if column.is_of_booleans:
        return _TYPES["BOOLEAN"] if any(column.bare) else _ANY
    if column.is_of_short_numbers:
        return _TYPES["DOUBLE"] | _TYPES["BIGINT"] * (b"." not in column.json)
    fitting = _ANY
    for value in column.values:
        if value is not None:
            fitting &= _types_for(value)
    return fitting


def _types_for(value: Any) -> int:
    if type(value) is not Numeral:
        return _TYPES["BOOLEAN"] * isinstance(value, bool)
    fits_integer = is_whole(value) and len(value) <= 20 and abs(int(value)) < 2**63
    return _TYPES["BIGINT"] * fits_integer | _TYPES["DOUBLE"] * fits_double(value)


def _narrowest(types: int) -> str:
    return next((name for name, bit in _TYPES.items() if types & bit and types != _ANY), "VARCHAR")


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
