"""JSON Lines and CSV."""

import io
import itertools
import re
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.browsing import text_of
from scrapeqc.exporting.blocks import Column, blocks
from scrapeqc.exporting.json_blocks import compacted, json_blocks
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.reading.database import connect
from scrapeqc.reading.records import Numeral

# Apostrophes in front count too, so that taking one away always gives the text back.
_LEADS, _SIGNS = r"'\s\0\ufeff", r"\-=+@＝＋－＠"
_FORMULA = re.compile(rf"(?!-[0-9]*\.?[0-9]+\Z)[{_LEADS}]*[{_SIGNS}]|'*[\t\r]")
_FORMULA_START = re.compile(f"[{_LEADS}{_SIGNS}]")
_QUOTED = ',"\r\n'

_check = msgspec.json.Decoder(msgspec.Raw).decode


def write_jsonl(sheet: Sheet, target: Path) -> None:
    """`target` is in the scratch folder, and may take the place of the sheet's staged copy."""
    if sheet.is_staged:
        sheet.json_files[0].replace(target)
    else:
        _copy_lines(sheet, target)


def _copy_lines(sheet: Sheet, target: Path) -> None:
    try:
        _write(target, map(_checked, json_blocks(sheet.json_files)))
    except msgspec.DecodeError:
        with connect(sheet.scratch) as connection:
            _write(target, (compacted(connection, own) for own in json_blocks(sheet.json_files)))


def _checked(block: bytes) -> bytes:
    """Fails at a line that is not strict JSON, such as one with NaN."""
    return b"\n".join([*map(_check, io.BytesIO(block)), b""])


def _write(target: Path, pieces: Iterable[bytes]) -> None:
    with target.open("wb") as file:
        file.writelines(pieces)


def write_csv(sheet: Sheet, target: Path) -> None:
    lines = itertools.chain([header], sheet.lines()) if (header := sheet.header) else ()
    _write(target, (_csv(columns) for _, columns in blocks(lines)))


def _csv(columns: list[Column]) -> bytes:
    lines = map(",".join, zip(*map(_cells, columns), strict=True))
    # A lone empty cell is quoted, or its line would be skipped as empty.
    return "\r\n".join([*[line or '""' for line in lines], ""]).encode()


def _cells(column: Column) -> list[str]:
    """The `csv` module gives the same text, but looks at each character in turn."""
    if column.is_bare:
        return column.bare
    texts = column.texts
    cells = list(filter(None, texts or ()))
    if texts is None or _FORMULA_START.search("".join(map(itemgetter(0), cells))):
        cells = list(map(_cell, texts or column.values))
    elif len(cells) < len(texts):
        cells = [text or "" for text in texts]
    joined = "".join(cells)
    if not any(mark in joined for mark in _QUOTED):
        return cells
    if '"' in joined:
        cells = [cell.replace('"', '""') for cell in cells]
    return [
        f'"{cell}"' if "," in cell or '"' in cell or "\n" in cell or "\r" in cell else cell
        for cell in cells
    ]


def _cell(value: Any) -> str:
    if type(value) is str:
        return "'" + value if _FORMULA.match(value) else value
    return value if type(value) is Numeral else text_of(value)
