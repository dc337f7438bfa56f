"""JSON Lines and CSV."""

import itertools
import re
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.browsing import text_of
from scrapeqc.exporting.blocks import Column, blocks
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.reading.records import Numeral, to_json

# Apostrophes in front count too, so that taking one away always gives the text back.
_FORMULA = re.compile(r"(?!-[0-9]*\.?[0-9]+\Z)['\s\0\ufeff]*[-=+@＝＋－＠]|'*[\t\r]")
_QUOTED = ',"\r\n'


def write_jsonl(sheet: Sheet, target: Path) -> None:
    if sheet.json_files and _copy_lines(sheet.json_files, target):
        return
    with target.open("w", encoding="utf-8", newline="") as file:
        file.writelines(to_json(record) + "\n" for record in sheet.records())


def _copy_lines(sources: list[Path], target: Path) -> bool:
    """Gives up at a line that is not strict JSON, such as one with NaN."""
    checked = msgspec.json.Decoder(msgspec.Raw).decode
    with target.open("wb") as file:
        for source in sources:
            with source.open("rb") as lines:
                try:
                    file.writelines(bytes(checked(line)) + b"\n" for line in lines)
                except msgspec.DecodeError:
                    return False
    return True


def write_csv(sheet: Sheet, target: Path) -> None:
    with target.open("w", encoding="utf-8", newline="") as file:
        if header := sheet.header:
            for _, columns in blocks(itertools.chain([header], sheet.lines())):
                lines = map(",".join, zip(*map(_cells, columns), strict=True))
                # A lone empty cell is quoted, or its line would be skipped as empty.
                file.write("".join([(line or '""') + "\r\n" for line in lines]))


def _cells(column: Column) -> Iterable[str]:
    """The `csv` module gives the same text, but looks at each character in turn."""
    if column.type is bool:
        return map({True: "true", False: "false", None: ""}.__getitem__, column.values)
    starts = "".join(map(itemgetter(0), column.texts))
    if column.type is Numeral or (column.type is str and starts.isalnum()):
        cells = [value or "" for value in column.values]
        if not column.has_any(_QUOTED):
            return cells
    else:
        cells = list(map(_cell, column.values))
    return [
        '"' + cell.replace('"', '""') + '"'
        if "," in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


def _cell(value: Any) -> str:
    if type(value) is str:
        return "'" + value if _FORMULA.match(value) else value
    return value if type(value) is Numeral else text_of(value)
