"""A workbook's cells as text.

openpyxl reads the list of sheets and the styles, but is several times slower on cells.
python-calamine gives no number formats, which tell 007 from 7, and holds a whole sheet in memory.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import (
    BUILTIN_FORMATS,
    BUILTIN_FORMATS_MAX_SIZE,
    is_date_format,
    is_timedelta_format,
)
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from scrapeqc.reading.xml_stream import stream_elements

_ROW, _VALUE, _FORMULA, _INLINE, _SHARED, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "v", "f", "is", "si", "t", "r")
)
_ZERO_PADDED = re.compile("00+")
_REMEMBERED_NUMBERS = 2**14


class Workbook:
    def __init__(self, source: IO[bytes]) -> None:
        # `load_workbook` would also parse the shared strings, and each sheet that states no size.
        reader: Any = ExcelReader(source, read_only=True, data_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        self._archive, self._book = reader.archive, reader.wb
        self._paths: dict[str, str] = {
            sheet.name: link.target
            for sheet, link in reader.parser.find_sheets()
            if link.target in reader.valid_files and "chartsheet" not in link.Type
        }
        self._strings: list[str] = []
        if (table := reader.package.find(SHARED_STRINGS)) is not None:
            with self._archive.open(table.PartName[1:]) as strings:
                items = stream_elements(strings, _SHARED)
                self._strings = [_unformatted(item).replace("x005F_", "") for item in items]
        self._number = lru_cache(_REMEMBERED_NUMBERS)(self._number_text)
        self._format = lru_cache(_REMEMBERED_NUMBERS)(self._number_format)
        self.titles = list(self._paths)
        # The titles of the sheets in which `rows` has met a formula with no saved result.
        self.unsaved: set[str] = set()

    def rows(self, title: str) -> Iterator[tuple[int, list[str]]]:
        """Each row that the sheet holds, with its number, up to its last cell with a value."""
        number = 0
        with self._archive.open(self._paths[title]) as source:
            for row in stream_elements(source, _ROW):
                number = int(float(row.get("r", number + 1)))
                yield number, self._cells(title, row)

    def _cells(self, title: str, row: Element) -> list[str]:
        texts: list[str] = []
        column = 0
        for cell in row:
            place, kind = cell.get("r"), cell.get("t", "n")
            column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
            if kind == "inlineStr" and (inline := cell.find(_INLINE)) is not None:
                text = _unformatted(inline)
            elif not (value := cell.findtext(_VALUE)):
                # A formula whose saved result is empty text has the type "str".
                if kind != "str" and cell.find(_FORMULA) is not None:
                    self.unsaved.add(title)
                continue
            elif kind == "s":
                text = self._strings[int(value)]
            elif kind == "n":
                text = self._number(value, cell.get("s"))
            elif kind == "b":
                text = "true" if int(value) else "false"
            elif kind == "d":
                text = _moment(from_ISO8601(value), self._format(cell.get("s")))
            else:
                text = value
            if column == len(texts) + 1:
                texts.append(text)
            else:
                texts += [""] * (column - len(texts))
                texts[column - 1] = text
        return texts

    def _number_text(self, value: str, style: str | None) -> str:
        is_whole = not ("." in value or "e" in value or "E" in value)
        number = int(value) if is_whole else float(value)
        shown = self._format(style)
        if shown.is_date:
            try:
                return _moment(from_excel(number, self._book.epoch, shown.is_duration), shown)
            except (OverflowError, ValueError):
                return "#VALUE!"
        return str(number).zfill(shown.digits if is_whole else 0)

    def _number_format(self, style: str | None) -> "_Format":
        styles, at = self._book._cell_styles, int(style or 0)
        code = styles[at].numFmtId if at < len(styles) else 0
        if code < BUILTIN_FORMATS_MAX_SIZE:
            return _Format(BUILTIN_FORMATS.get(code, "General"))
        own, at = self._book._number_formats, code - BUILTIN_FORMATS_MAX_SIZE
        return _Format(own[at] if at < len(own) else "General")


class _Format:
    def __init__(self, pattern: str) -> None:
        self.is_date = is_date_format(pattern)
        self.is_duration = is_timedelta_format(pattern)
        self.has_time = "h" in pattern.lower()
        self.digits = len(pattern) if _ZERO_PADDED.fullmatch(pattern) else 0


def _moment(value: object, shown: _Format) -> str:
    if isinstance(value, datetime) and value.time() == time() and not shown.has_time:
        value = value.date()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _unformatted(item: Element) -> str:
    """Its plain text and that of its formatted runs, without the hints on pronunciation."""
    text = item.findtext(_TEXT, "")
    for run in item.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return text
