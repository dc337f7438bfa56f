from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.xml.constants import SHEET_MAIN_NS

import scrapeqc
from scrapeqc.reading import workbook_xml
from scrapeqc.reading.workbook_cells import Workbook
from tests.engine.reading.sheets import SHEET, STRINGS, workbook

CELLS = [
    (date(2027, 1, 2), "yyyy-mm-dd", "2027-01-02"),
    (datetime.fromisoformat("2027-01-02"), "yyyy-mm-dd hh:mm", "2027-01-02T00:00:00"),
    (datetime.fromisoformat("2027-01-02 03:04"), "yyyy-mm-dd", "2027-01-02T03:04:00"),
    (time(3, 4), "h:mm", "03:04:00"),
    (timedelta(hours=3), "[h]:mm", "3:00:00"),
    (1e12, "yyyy-mm-dd", "#VALUE!"),
    (7, "00000", "00007"),
    (7.5, "00000", "7.5"),
    (7, "General", "7"),
    (None, "General", ""),
    (False, "General", "false"),
    ("#N/A", "General", "#N/A"),
    ('a "b" & <c>\né', "General", 'a "b" & <c>\né'),
]


def rows_of(path):
    with path.open("rb") as source:
        book = Workbook(source, path.parent)
        rows = []
        for cells in book.cells(book.titles[0]):
            texts = [{} for _ in cells.row_numbers]
            for at, column, text in zip(
                cells.rows, cells.columns, cells.values.decoded(), strict=True
            ):
                texts[at][column] = text
            for number, row in zip(cells.row_numbers, texts, strict=True):
                rows.append((number, [row.get(at + 1, "") for at in range(max(row, default=0))]))
        return rows


def with_xml(tmp_path, rows, strings="", prolog=""):
    sheet = (
        f'{prolog}<worksheet xmlns="{SHEET_MAIN_NS}"><dimension ref="A1"/>'
        f"<sheetData>{rows}</sheetData></worksheet>"
    )
    path = tmp_path / "run.xlsx"
    path.write_bytes(
        workbook({SHEET: sheet, STRINGS: f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>'})
    )
    return path


@pytest.mark.parametrize("iso_dates", [False, True])
@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_a_cell_is_read_by_its_type_and_format(tmp_path, epoch, iso_dates):
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.epoch = epoch
    for column, (value, pattern, _) in enumerate(CELLS, 1):
        book.active.cell(2, column, value).number_format = pattern
    book.save(tmp_path / "run.xlsx")
    assert rows_of(tmp_path / "run.xlsx") == [(2, [text for _, _, text in CELLS])]


def test_formatted_text_long_ids_results_and_unordered_cells(tmp_path):
    runs = "<r><t>a</t></r><r><rPr><b/></rPr><t>b</t></r><rPh><t>hint</t></rPh>"
    path = with_xml(
        tmp_path,
        f'<row><c t="s"><v>0</v></c><c t="inlineStr"><is>{runs}</is></c></row>'
        '<row><c r="C2"><v>12345678901234567891</v></c><c r="A2"><f>1+1</f><v>2</v></c></row>',
        strings=f"<si>{runs}</si>",
    )
    assert rows_of(path) == [(1, ["ab", "ab"]), (2, ["2", "", "12345678901234567891"])]


def test_no_row_is_lost_between_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_xml, "_BLOCK", 2**14)
    numbers = range(1, 3000)
    path = with_xml(tmp_path, "".join(f"<row><c><v>{n}</v></c></row>" for n in numbers))
    assert rows_of(path) == [(n, [str(n)]) for n in numbers]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"rows": "", "prolog": '<!DOCTYPE w [<!ENTITY a "b">]>'}, "document type"),
        ({"rows": "<row><c>"}, "corrupt xlsx"),
        ({"rows": '<row><c t="s"><v>0</v></c></row>'}, "shared string"),
        ({"rows": '<row><c t="s"><v>-1</v></c></row>', "strings": "<si/>"}, "shared string"),
        ({"rows": '<row><c t="s"><v>0.5</v></c></row>', "strings": "<si/>"}, "corrupt xlsx"),
        ({"rows": "<row><c><v>1,2</v></c></row>"}, "corrupt xlsx"),
        ({"rows": '<row><c t="str"><v>a&b</v></c></row>'}, "XML is broken"),
        (
            {
                "rows": "<row>" + '<c t="s"><v>0</v></c>' * 9000 + "</row>",
                "strings": f"<si><t> {'x' * 2**20}</t></si>",
            },
            "16 MiB",
        ),
        ({"rows": '<row r="1048577"/>'}, "more rows"),
        ({"rows": '<row><c r="XFD1"><v>1</v></c></row>'}, "more fields"),
        ({"rows": '<row r="1000000"><c r="ZZ1000000"><v>1</v></c></row>'}, "500 times"),
    ],
)
def test_a_broken_or_vast_sheet_is_refused(tmp_path, parts, cause):
    with pytest.raises(scrapeqc.InputError, match=cause):
        scrapeqc.profile(with_xml(tmp_path, **parts))
