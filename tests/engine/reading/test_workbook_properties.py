import csv
import io
import math
import struct
from random import Random

import numpy as np
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from scrapeqc.reading import workbook_cells, workbook_csv, workbook_xml, xml_packing
from scrapeqc.reading.limits import Budget
from scrapeqc.reading.spans import Spans, gathered
from scrapeqc.reading.workbook_cells import Workbook
from scrapeqc.reading.workbook_numbers import NumberFormat
from tests.engine.reading.sheets import SHEET, RandomSheet, damaged, workbook
from tests.engine.reading.test_workbook_cells import rows_of, with_xml


def read(content, scratch):
    try:
        book = Workbook(io.BytesIO(content), scratch)
        copy = workbook_csv.as_csv("run", book.cells(book.titles[0]), scratch, Budget())
    except (ValueError, LookupError):
        return "refused"
    return copy and copy.read_bytes(), book.unsaved


@pytest.mark.parametrize("seed", range(40))
def test_packing_changes_neither_what_is_read_nor_what_is_refused(tmp_path, monkeypatch, seed):
    random = Random(seed)
    parts = RandomSheet(random).parts()
    contents = [workbook(parts), workbook(damaged(random, parts))]
    monkeypatch.setattr(workbook_xml, "_BLOCK", random.choice([150, 700, 2**20]))
    monkeypatch.setattr(workbook_cells, "_BYTES_AT_ONCE", random.choice([1, 200, 2**20]))
    # With few slots, different tags often share a hash.
    monkeypatch.setattr(xml_packing, "_HASH_BITS", random.choice([2, 16]))
    found = [read(content, tmp_path) for content in contents]
    monkeypatch.setattr(workbook_xml, "packed", lambda blocks, _: blocks)
    assert found[0] != "refused"
    assert found == [read(content, tmp_path) for content in contents]


@pytest.mark.parametrize("prefix", ["", "x:"])
def test_the_cells_that_spreadsheets_write_are_packed(prefix):
    cells = (
        '<c r="A1" t="s"><v>0</v></c><c r="B1" s="1"/><c r="AB1" s="1"><v>2.5</v></c>'
        '<c t="inlineStr"><is><t xml:space="preserve">a &amp; b</t></is></c>'
    )
    sheet = f"<w><row>{cells}</row></w>".replace("<", f"<{prefix}")
    plain = xml_packing.Plain(
        workbook_xml._CELL, workbook_xml._CELL_FORMS, workbook_xml.SheetXml(lambda *_: 0)._read
    )
    blocks = xml_packing.packed([sheet.replace(f"<{prefix}/", f"</{prefix}").encode()], plain)
    assert b"".join(blocks).count(b"<") == 6


@pytest.mark.parametrize("cell", ['<c r="12">', '<c r="A1B2">', '<c r="ABCD1">', '<c s="1" s="1">'])
def test_a_wrong_start_tag_is_refused(tmp_path, cell):
    with pytest.raises(ValueError, match=r"column name|duplicate"):
        rows_of(with_xml(tmp_path, f"<row>{cell}<v>1</v></c></row>"))


@pytest.mark.parametrize("seed", range(20))
def test_the_csv_has_each_row_up_to_its_last_cell_that_is_not_blank(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(workbook_csv, "_BYTES_AT_ONCE", 300)
    parts = RandomSheet(Random(seed)).parts()
    (path := tmp_path / "run.xlsx").write_bytes(workbook(parts))
    rows = []
    for number, cells in rows_of(path):
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            rows += [*[[]] * (number - 1 - len(rows)), cells]
    width = max([2, *map(len, rows)])
    written = (read(path.read_bytes(), tmp_path)[0] or b"").decode()
    expected = [row + [""] * (width - len(row)) for row in rows]
    assert list(csv.reader(io.StringIO(written, newline=""))) == expected, parts[SHEET]


def test_every_space_that_xml_allows_is_suspected():
    spaces = [text for text in "\t\r\n" + "".join(map(chr, range(32, 0x4000))) if text.isspace()]
    assert all(workbook_csv._MAY_BE_SPACE[space.encode()[0]] for space in spaces)


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
@pytest.mark.parametrize("pattern", ["yyyy-mm-dd", "d/m/yy h:mm"])
def test_dates_read_together_are_those_that_openpyxl_gives(epoch, pattern):
    random, shown = Random(0), NumberFormat(pattern, epoch)
    serials = [61, 2_900_000, 45_000.9999999999, 45_000 + 0.5 / 86_400_000]
    serials += [round(random.uniform(61, 2_900_000), random.randrange(12)) for _ in range(3000)]
    found = shown.numbers(Spans.of(map(repr, serials))).decoded()
    assert found == list(map(shown._serial, serials))


def test_numbers_are_written_as_python_writes_them():
    random, shown = Random(0), NumberFormat("General", WINDOWS_EPOCH)
    floats = [random.uniform(-9, 9) * 10 ** random.randrange(-8, 22) for _ in range(1000)]
    floats += filter(math.isfinite, struct.unpack("200d", random.randbytes(1600)))
    for number in [*floats, -0.0, 0, 2**63, -(10**30)]:
        written = f"{number:.17E}" if type(number) is float else str(number)
        assert shown.numbers(Spans.of([written, "1"])).decoded() == [str(number), "1"]


def test_spans_are_gathered_in_order():
    random = np.random.default_rng(0)
    buffer = random.integers(256, size=3000, dtype=np.uint8)
    sizes = np.concatenate([np.arange(300), [1500]])
    starts = random.permutation(1500)[: len(sizes)]
    expected = [buffer[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    assert gathered(buffer, starts, sizes).tobytes() == np.concatenate(expected).tobytes()
