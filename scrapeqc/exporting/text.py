"""JSON Lines and CSV."""

import csv
import re
from pathlib import Path
from typing import Any

import msgspec

from scrapeqc.browsing import text_of
from scrapeqc.exporting.sheet import Sheet
from scrapeqc.reading.records import Numeral, to_json

# Apostrophes in front count too, so that taking one away always gives the text back.
_FORMULA = re.compile(r"(?!-[0-9]*\.?[0-9]+\Z)['\s\0\ufeff]*[-=+@＝＋－＠]|'*[\t\r]")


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
            writer = csv.writer(file)
            writer.writerow(map(_cell, header))
            writer.writerows(map(_cell, line) for line in sheet.lines())


def _cell(value: Any) -> str:
    if type(value) is str:
        return "'" + value if _FORMULA.match(value) else value
    return value if type(value) is Numeral else text_of(value)
