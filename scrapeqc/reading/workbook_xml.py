"""A workbook's cells and shared strings as its XML writes them."""

import binascii
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from openpyxl.utils.cell import column_index_from_string
from openpyxl.xml.constants import SHEET_MAIN_NS

from scrapeqc.reading.spans import WORD, Numbers, Spans, words
from scrapeqc.reading.xml_packing import Plain, packed, unpacked
from scrapeqc.reading.xml_stream import stream_elements

_ROW, _CELL, _VALUE, _FORMULA, _INLINE, _SHARED, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "c", "v", "f", "is", "si", "t", "r")
)
_TEXT_STARTS = (b"<t>", b'<t xml:space="preserve">')
_CELL_FORMS = [
    (b"<v>", b"</v></c>"),
    *((b"<is>" + start, b"</t></is></c>") for start in _TEXT_STARTS),
]
_STRING_FORMS = [(start, b"</t></si>") for start in _TEXT_STARTS]
_BLOCK = 2**19
_REMEMBERED_MARKS = 2**14


class SheetCells(NamedTuple):
    """The cells with a value in some rows."""

    row_numbers: list[int]
    # Of each cell: its row's place in `row_numbers`, its column from 1, and its reading.
    rows: Numbers
    columns: Numbers
    readings: Numbers
    values: Spans


class SheetXml:
    def __init__(self, reading: Callable[[str, str | None], int]) -> None:
        """`reading` gives a small number for a cell's type and style."""
        self._reading = reading
        self._mark = lru_cache(_REMEMBERED_MARKS)(self._new_mark)
        self.has_unsaved_formula = False

    def cells(self, source: IO[bytes], at_once: int) -> Iterator[SheetCells]:
        """Whole rows, about `at_once` bytes of them at a time."""
        plain = Plain(_CELL, _CELL_FORMS, self._read)
        number, size = 0, 0
        numbers: list[int] = []
        rows: list[bytes] = []
        for row in chain.from_iterable(stream_elements(packed(_blocks(source), plain), _ROW)):
            numbers.append(number := int(float(row.get("r", number + 1))))
            rows.append(text := unpacked(row, plain).encode())
            size += len(text) + WORD
            if size > at_once:
                yield _cells(numbers, rows)
                numbers, rows, size = [], [], 0
        if rows:
            yield _cells(numbers, rows)

    def _read(self, cell: Element) -> tuple[str, str]:
        kind = cell.get("t", "n")
        if kind == "inlineStr" and (inline := cell.find(_INLINE)) is not None:
            value = _unformatted(inline)
        else:
            value = cell.findtext(_VALUE, "")
            # A formula whose saved result is empty text has the type "str".
            if not value and kind != "str" and cell.find(_FORMULA) is not None:
                self.has_unsaved_formula = True
        place = cell.get("r")
        return self._mark(place.rstrip("0123456789") if place else None, kind, cell.get("s")), value

    def _new_mark(self, letters: str | None, kind: str, style: str | None) -> str:
        """A word of hexadecimal digits: the column, or 0 if none is stated, and the reading."""
        column = 0 if letters is None else column_index_from_string(letters)
        return struct.pack(">HH", column, self._reading(kind, style)).hex()


def _cells(numbers: list[int], rows: list[bytes]) -> SheetCells:
    buffer, starts, sizes = Spans.split(b"".join(rows))
    marks = binascii.unhexlify(words(buffer)[starts].tobytes())
    stated, readings = np.frombuffer(marks, ">u2").reshape(-1, 2).T.astype(np.intp)
    counts = np.diff(np.searchsorted(starts, np.cumsum(list(map(len, rows)))), prepend=0)
    row_at = np.repeat(np.arange(len(rows)), counts)
    # A cell that states no column counts on from the last that did, or from its row's start.
    places = np.arange(len(stated))
    anchors = np.maximum.accumulate(places * ((stated > 0) | (np.diff(row_at, prepend=0) > 0)))
    columns = np.maximum(stated, 1)[anchors] + places - anchors
    filled = np.flatnonzero(sizes > WORD + 1)
    values = Spans(buffer, starts + WORD, sizes - WORD).at(filled)
    return SheetCells(numbers, row_at[filled], columns[filled], readings[filled], values)


def shared_strings(source: IO[bytes]) -> Iterator[str]:
    """Some at a time, with a NUL after each."""
    plain = Plain(_SHARED, _STRING_FORMS, lambda item: ("", _unformatted(item)))
    for items in stream_elements(packed(_blocks(source), plain), _SHARED):
        yield unpacked(items, plain).replace("x005F_", "")


def _blocks(source: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(source.read, _BLOCK), b"")


def _unformatted(item: Element) -> str:
    """Its plain text and that of its formatted runs, without the hints on pronunciation."""
    text = item.findtext(_TEXT, "")
    for run in item.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return text
