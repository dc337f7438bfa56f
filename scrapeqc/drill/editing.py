"""Edits a copy's lines, and parses no more of them than it must."""

import io
import re
from collections.abc import Callable
from typing import Any

from scrapeqc.drill.copies import Column, decode_lines, decode_value, holders, opened
from scrapeqc.reading.records import Record, encode

# Gives, for each line, what the broken scraper writes in its place.
Change = Callable[[list[bytes]], list[bytes]]

# Of a list, only the bracket.
_VALUE = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|\[|[^,}]++'


def editing_records(edit: Callable[[list[Record]], None]) -> Change:
    def change(lines: list[bytes]) -> list[bytes]:
        records = decode_lines(b"".join(lines))
        edit(records)
        return [line + b"\n" for line in map(encode, records)]

    return change


def editing_values(column: Column, edit: Callable[[Any], Any]) -> Change:
    key = column.key

    def edit_each(records: list[Record]) -> None:
        for holder in holders(records, column.path):
            holder[key] = edit(opened(holder[key]))

    by_parsing = editing_records(edit_each)
    # A key that starts with a mark might be mistaken for what follows the end of a text.
    if len(column.path) > 1 or not key[:1].isalnum():
        return by_parsing
    start = encode(key) + b":"
    split = re.compile(rb"%b(?<=[{,]%b)(%b)" % (*[re.escape(start)] * 2, _VALUE)).split

    def change(lines: list[bytes]) -> list[bytes]:
        block = b"".join(lines)
        # The key can be searched for where no object is inside another.
        pieces = split(block) if block.count(b"{") == len(lines) else []
        if not pieces or b"[" in pieces[1::2]:
            return by_parsing(lines)
        pieces[1::2] = [start + encode(edit(decode_value(value))) for value in pieces[1::2]]
        return io.BytesIO(b"".join(pieces)).readlines()

    return change
