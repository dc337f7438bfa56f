"""Random sheets, in every way that XML allows them to be written."""

import io
import re
import zipfile
from functools import cache

import openpyxl
from openpyxl.utils import get_column_letter
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from tests.engine.reading.packing import zipped

PATTERNS = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm", "[h]:mm", "00000", "0.00"]
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/s.xml"
_TEXTS = ["a", "b c", " ", "\n", "\r\n", "\xa0", "\u3000", "é", "😀", '"', ",", ">", "]", "7", "#"]
_TEXTS += ["&amp;", "&lt;c/&gt;", "&#13;", "&#x41;", "_x005F_", "long text " * 9]
_RARE_TEXTS = ["\x7f", "&#127;", "&#x007F;", "<![CDATA[<c/><si><t>a</t></si>]]>", "<!--<c/>-->"]
_NUMBERS = ["0", "-0", "7", "007", "+1", " 2 ", ".5", "1.50", "1E3", "1e-7", "1e400", "59", "60.5"]
_NUMBERS += ["0.25", "0.00001", "12345678901234567891", "207.19999999999999", "45000.9999999999"]
_BETWEEN = ["\n", " ", '<c xmlns="other"><v>1</v></c>', "<cx/>"]
_RARE_BETWEEN = ["<!-- <c><v>1</v></c><si><t>a</t></si> -->", "<?note <c><v>1</v></c>?>"]
_STRING_COUNT = 12


@cache
def _template():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for column, pattern in enumerate(PATTERNS, 1):
        book.active.cell(1, column, 1).number_format = pattern
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    table = f'<Override PartName="/{STRINGS}" ContentType="{SHARED_STRINGS}"/><Override'
    types = members["[Content_Types].xml"].replace(b"<Override", table.encode(), 1)
    return members | {"[Content_Types].xml": types}


def workbook(parts):
    return zipped(_template() | parts)


class RandomSheet:
    def __init__(self, random):
        self._random = random
        self._oddness = random.choice([0, 0.02, 0.3])

    def parts(self):
        rows, number = [], 0
        for _ in range(self._random.randrange(12)):
            number += self._random.choice([1, 1, 1, 3])
            place = self._random.choice(["", f' r="{number}" spans="1:9"'])
            rows.append(f"<row{place}>{self._cells(number)}</row>{self._between()}")
        strings = [f"<si>{self._string()}</si>{self._between()}" for _ in range(_STRING_COUNT)]
        sheet = f'<cols><col min="1"/></cols><sheetData>{"".join(rows)}</sheetData>'
        return {
            SHEET: self._document("worksheet", sheet),
            STRINGS: self._document("sst", "".join(strings)),
        }

    def _odd(self, choices, usual="", rarity=1):
        is_odd = self._random.random() * rarity < self._oddness
        return self._random.choice(choices) if is_odd else usual

    def _between(self):
        return self._odd(_BETWEEN) + self._odd(_RARE_BETWEEN, rarity=30)

    def _document(self, root, inner):
        text = f'<{root} xmlns="{SHEET_MAIN_NS}">{inner}</{root}>'
        if prefix := self._random.choice(["", "", "x", "spread"]):
            text = re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}:", text)
            text = text.replace(" xmlns=", f" xmlns:{prefix}=")
        encoding = self._random.choice(["utf-8"] * 6 + ["utf-16", "iso-8859-1"])
        declared = f'<?xml version="1.0" encoding="{encoding}"?>\r\n'
        if encoding == "utf-8":
            declared = self._random.choice(["", declared, "\ufeff" + declared])
        return (declared + text).encode(encoding, "xmlcharrefreplace")

    def _text(self):
        pieces = self._random.choices(_TEXTS, k=self._random.randrange(4))
        return "".join(pieces).replace("]]>", "") + self._odd(_RARE_TEXTS, rarity=20)

    def _string(self):
        start = self._random.choice(["<t>", '<t xml:space="preserve">'])
        rich = f"<r><rPr><b/></rPr><t>{self._text()}</t></r><r><t>z</t></r>"
        hinted = f"<t>{self._text()}</t><rPh><t>hint</t></rPh>"
        return self._odd([rich, hinted, "<t/>", ""], f"{start}{self._text()}</t>")

    def _cells(self, row):
        columns = sorted(self._random.sample([*range(1, 9), 27, 703], self._random.randrange(8)))
        is_placed = self._random.random() < 0.7
        if is_placed and self._odd([True]):
            columns.reverse()
        places = [f"{get_column_letter(column)}{row}" if is_placed else None for column in columns]
        return "".join(self._cell(place) + self._between() for place in places)

    def _cell(self, place):
        random = self._random
        number = random.choice([random.choice(_NUMBERS), round(random.uniform(61, 6e4), 5)])
        kind, inner = random.choice(
            [
                (None, ""),
                (random.choice([None, "n"]), f"<v>{number}</v>"),
                ("s", f"<v>{random.randrange(_STRING_COUNT)}</v>"),
                ("b", f"<v>{random.randrange(2)}</v>"),
                ("d", "<v>2027-01-02T00:00:00</v>"),
                (random.choice(["str", "e", "inlineStr"]), f"<v>{self._text()}</v>"),
                (self._odd(["str", None], "inlineStr"), f"<is>{self._string()}</is>"),
            ]
        )
        inner = self._odd(["<f>A1&amp;B1</f>", '<f t="shared" si="0"/>', "\n  "]) + inner
        style = random.choice([None, random.randrange(len(PATTERNS) + 2)])
        given = [("r", place), ("s", style), ("t", kind), ("cm", self._odd(["1", ">" * 60], None))]
        if self._odd([True]):
            random.shuffle(given)
        form = self._odd([" {}='{}'", '\n{} = "{}"'], ' {}="{}"')
        attributes = "".join(form.format(*pair) for pair in given if pair[1] is not None)
        return f"<c{attributes}>{inner}</c>" if inner else f"<c{attributes}{self._odd(' ')}/>"


def damaged(random, parts):
    """With a few bytes of one part changed."""
    name = random.choice([SHEET, SHEET, STRINGS])
    at = random.randrange(len(parts[name]))
    put = random.choice([b"", b"", b"]]>", b' s="1"', *(bytes([b]) for b in b'<>/"&1A \0\x01\xff')])
    return parts | {name: parts[name][:at] + put + parts[name][at + random.randrange(3) :]}
