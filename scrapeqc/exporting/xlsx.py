"""xlsx, streamed straight into its archive.

openpyxl refuses control characters, cuts long text short and rounds numbers to 16 digits.
"""

import itertools
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from xml.sax.saxutils import quoteattr

from scrapeqc.browsing import text_of
from scrapeqc.errors import InputError
from scrapeqc.exporting.blocks import Column, blocks
from scrapeqc.exporting.deflating import add_member
from scrapeqc.exporting.names import Names
from scrapeqc.exporting.numerals import SAFE_DIGITS, fits_double, is_whole
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.reading.records import Numeral

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767
LONG_TEXT = "Long text"
# A spreadsheet counts an emoji as two characters.
_PIECE = 16_000
_LONGEST_TITLE = 24
# A spreadsheet shows a longer whole number with an exponent, unless it has a format.
_PLAIN_DIGITS = 11

_NOT_IN_TITLES = re.compile(r"[\[\]:*?/\\'\x00-\x1f\U0000fffe-\U0010ffff]")
_NOT_IN_XML = "".join(map(chr, [*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF]))
_TO_ESCAPE = re.compile(f"[&<>\r{_NOT_IN_XML}]|_(?=x[0-9A-Fa-f]{{4}})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_TEXT_START, _TEXT_END = '<c t="inlineStr" s="2"><is><t xml:space="preserve">', "</t></is></c>"

_FORMATS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_FORMATS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_FORMATS}/officeDocument/2006/relationships"
_CONTENT = "application/vnd.openxmlformats-"
# Style 1 shows a whole number in full. Style 2 keeps text as text when its cell is edited.
_STYLES = (
    f"<styleSheet {_MAIN}><fonts><font><sz val='11'/><name val='Calibri'/></font></fonts><fills>"
    "<fill><patternFill patternType='none'/></fill><fill><patternFill patternType='gray125'/>"
    "</fill></fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/>"
    "<xf numFmtId='1' applyNumberFormat='1'/><xf quotePrefix='1'/></cellXfs><cellStyles>"
    "<cellStyle name='Normal' xfId='0' builtinId='0'/></cellStyles></styleSheet>"
)


def write_xlsx(sheets: Iterable[Sheet], target: Path) -> None:
    with (
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        TemporaryFile("w+", encoding="ascii") as long_texts,
    ):
        workbook = _Workbook(archive, long_texts)
        for sheet in sheets:
            workbook.add(sheet.name or "Records", sheet.header, sheet.lines())
        workbook.finish()


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile, long_texts: IO[str]) -> None:
        self._archive, self._long_texts = archive, long_texts
        self._names = Names()
        self._titles: list[str] = []
        self._long_count = 0
        # Excel keeps the one name for itself, and cells refer to the other.
        self._names.claim("History")
        self._names.claim(LONG_TEXT)

    def add(self, name: str, header: Sequence[str], lines: Iterator[Sequence[Any]]) -> None:
        """Rows that a sheet has no room for go on in the next."""
        if len(header) > MOST_COLUMNS:
            raise InputError(f"xlsx holds at most {MOST_COLUMNS:,} fields; export as CSV instead")
        first = list(itertools.islice(lines, 1))
        while True:
            own = itertools.chain([header], first, itertools.islice(lines, MOST_ROWS - 2))
            path = f"xl/worksheets/sheet{len(self._titles) + 1}.xml"
            add_member(self._archive, path, self._xml(own))
            is_own = name is LONG_TEXT and LONG_TEXT not in self._titles
            title = _NOT_IN_TITLES.sub("_", name)[:_LONGEST_TITLE]
            self._titles.append(name if is_own else self._names.claim(title))
            if not (first := list(itertools.islice(lines, 1))):
                return

    def finish(self) -> None:
        if self._long_count:
            self._long_texts.seek(0)
            self.add(LONG_TEXT, ["number", "text"], map(json.loads, self._long_texts))
        numbers = range(1, len(self._titles) + 1)
        sheets = "".join(
            f'<sheet name={quoteattr(title)} sheetId="{number}" r:id="r{number}"/>'
            for number, title in enumerate(self._titles, 1)
        )
        parts = [*((f"worksheets/sheet{n}.xml", "worksheet") for n in numbers)]
        parts.append(("styles.xml", "styles"))
        types = "".join(
            f'<Override PartName="/xl/{path}"'
            f' ContentType="{_CONTENT}officedocument.spreadsheetml.{kind}+xml"/>'
            for path, kind in [*parts, ("workbook.xml", "sheet.main")]
        )
        files = {
            "[Content_Types].xml": f'<Types xmlns="{_FORMATS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{_CONTENT}package.relationships+xml"/>'
            f"{types}</Types>",
            "_rels/.rels": _relations([("xl/workbook.xml", "officeDocument")]),
            "xl/_rels/workbook.xml.rels": _relations(parts),
            "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
            f"<sheets>{sheets}</sheets></workbook>",
            "xl/styles.xml": _STYLES,
        }
        for path, content in files.items():
            self._archive.writestr(path, content)

    def _xml(self, lines: Iterable[Sequence[Any]]) -> Iterator[bytes]:
        yield f"<worksheet {_MAIN}><sheetData>".encode()
        numbers = itertools.count(1)
        for count, columns in blocks(lines):
            starts = [f'<row r="{number}">' for number in itertools.islice(numbers, count)]
            rows = zip(starts, *map(self._cells, columns), ["</row>"] * count, strict=True)
            yield "".join(map("".join, rows)).encode()
        yield b"</sheetData></worksheet>"

    def _cells(self, column: Column) -> Iterable[str]:
        if column.is_of_booleans:
            cells = {"": None, "true": True, "false": False}
            return map({text: self._cell(cells[text]) for text in cells}.__getitem__, column.bare)
        if column.is_of_short_numbers:
            if column.longest <= _PLAIN_DIGITS:
                return [f"<c><v>{n}</v></c>" if n else "<c/>" for n in column.bare]
            return [_number_cell(numeral) if numeral else "<c/>" for numeral in column.bare]
        if column.texts and (texts := _escaped(column.texts)):
            return ["<c/>" if text is None else f"{_TEXT_START}{text}{_TEXT_END}" for text in texts]
        # Lazy, so that long texts are numbered row by row.
        return map(self._cell, column.texts or column.values)

    def _cell(self, value: Any) -> str:
        if value is None:
            return "<c/>"
        if type(value) is bool:
            return f'<c t="b"><v>{value:d}</v></c>'
        if type(value) is Numeral and _fits_cell(value):
            return _number_cell(value)
        text = text_of(value)
        if len(text) > _PIECE and len(text.encode("utf-16-le")) > 2 * MOST_CHARACTERS:
            text = self._set_aside(text)
        return f"{_TEXT_START}{_TO_ESCAPE.sub(_escape, text)}{_TEXT_END}"

    def _set_aside(self, text: str) -> str:
        self._long_count += 1
        for start in range(0, len(text), _PIECE):
            piece = [str(self._long_count), text[start : start + _PIECE]]
            self._long_texts.write(json.dumps(piece) + "\n")
        return f"{text[:_PIECE]}… [whole in the sheet {LONG_TEXT}, number {self._long_count}]"


def _escaped(texts: list[str | None]) -> list[str | None] | None:
    """None if one may have to be set aside, or needs more than entities."""
    joined = "".join(filter(None, texts))
    if len(joined) > _PIECE and max(map(len, filter(None, texts))) > _PIECE:
        return None
    if "_x" in joined or any(map(joined.__contains__, _NOT_IN_XML)):
        return None
    for mark, entity in _ENTITIES.items():
        if mark in joined:
            texts = [text and text.replace(mark, entity) for text in texts]
    return texts


def _number_cell(numeral: str) -> str:
    is_long = len(numeral) > _PLAIN_DIGITS and is_whole(numeral)
    return ('<c s="1"><v>' if is_long else "<c><v>") + numeral + "</v></c>"


def _fits_cell(numeral: str) -> bool:
    digits = numeral.lower().partition("e")[0].replace(".", "").strip("-0")
    return len(digits) <= SAFE_DIGITS and fits_double(numeral)


def _escape(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0]) or f"_x{ord(match[0]):04X}_"


def _relations(parts: Sequence[tuple[str, str]]) -> str:
    relations = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for number, (path, kind) in enumerate(parts, 1)
    )
    namespace = f"{_FORMATS}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{relations}</Relationships>'
