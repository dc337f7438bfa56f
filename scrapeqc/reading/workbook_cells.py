"""A workbook's cells as text.

openpyxl reads the list of sheets and the styles, but is many times slower on cells.
python-calamine gives no number formats, which tell 007 from 7, and holds a whole sheet in memory.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.xml.constants import SHARED_STRINGS

from scrapeqc.reading.spans import Numbers, Spans
from scrapeqc.reading.workbook_numbers import NumberFormat, whole_numbers
from scrapeqc.reading.workbook_strings import SharedStrings
from scrapeqc.reading.workbook_xml import SheetCells, SheetXml, shared_strings

_BYTES_AT_ONCE = 2**19
_USUAL_STRING_BYTES = 100
_TEXT = ("str", "")
_BOOLEANS = Spans.of(["false", "true"])
_format = lru_cache(NumberFormat)


class Workbook:
    def __init__(self, source: IO[bytes], scratch: Path) -> None:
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
        self._strings = SharedStrings(self._read_strings(reader.package), scratch)
        # The cells of one type and number format are converted together.
        self._readings = {_TEXT: 0}
        self.titles = list(self._paths)
        # The titles of the sheets in which `cells` has met a formula with no saved result.
        self.unsaved: set[str] = set()

    def cells(self, title: str) -> Iterator[SheetCells]:
        """Some rows at a time, with each value as it is shown."""
        sheet = SheetXml(self._reading)
        # A cell grows by the shared string that it refers to.
        at_once = _BYTES_AT_ONCE // (1 + self._strings.mean_size // _USUAL_STRING_BYTES)
        with self._archive.open(self._paths[title]) as source:
            for cells in sheet.cells(source, at_once):
                yield cells._replace(values=self._shown(cells.values, cells.readings))
        if sheet.has_unsaved_formula:
            self.unsaved.add(title)

    def _read_strings(self, package: Any) -> Iterator[str]:
        if (table := package.find(SHARED_STRINGS)) is not None:
            with self._archive.open(table.PartName[1:]) as source:
                yield from shared_strings(source)

    def _reading(self, kind: str, style: str | None) -> int:
        if kind in ("n", "d"):
            key = kind, self._pattern(style)
        else:
            key = (kind, "") if kind in ("s", "b") else _TEXT
        return self._readings.setdefault(key, len(self._readings))

    def _shown(self, values: Spans, readings: Numbers) -> Spans:
        buffers, starts, sizes = [values.buffer], values.starts.copy(), values.sizes.copy()
        keys = list(self._readings)
        for reading in np.flatnonzero(np.bincount(readings)):
            if keys[reading] != _TEXT:
                at = np.flatnonzero(readings == reading)
                texts = self._converted(values.at(at), *keys[reading])
                starts[at], sizes[at] = texts.starts + sum(map(len, buffers)), texts.sizes
                buffers.append(texts.buffer)
        return Spans(np.concatenate(buffers), starts, sizes)

    def _converted(self, values: Spans, kind: str, pattern: str) -> Spans:
        if kind == "s":
            return self._strings.at(whole_numbers(values))
        if kind == "b":
            return _BOOLEANS.at((whole_numbers(values) != 0).astype(np.intp))
        shown = _format(pattern, self._book.epoch)
        return shown.numbers(values) if kind == "n" else shown.iso_dates(values)

    def _pattern(self, style: str | None) -> str:
        styles, at = self._book._cell_styles, int(style or 0)
        code = styles[at].numFmtId if at < len(styles) else 0
        if code < BUILTIN_FORMATS_MAX_SIZE:
            return BUILTIN_FORMATS.get(code, "General")
        own, at = self._book._number_formats, code - BUILTIN_FORMATS_MAX_SIZE
        return str(own[at]) if at < len(own) else "General"
