import struct
import zipfile

import duckdb
import openpyxl
import pytest

import scrapeqc
from scrapeqc.reading import limits


@pytest.mark.parametrize(
    ("method", "member"),
    [
        (zipfile.ZIP_BZIP2, "a.csv"),
        (zipfile.ZIP_LZMA, "a.csv"),
        (zipfile.ZIP_DEFLATED, "xl/workbook.xml"),
    ],
)
def test_a_member_larger_than_it_declares_is_refused(tmp_path, method, member):
    path = tmp_path / "run.zip"
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr(member, "a\n" * 600_000)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 10)
    path.write_bytes(data)
    with pytest.raises(scrapeqc.InputError, match="declared size"):
        scrapeqc.profile(path)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_sound_member_is_read(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "run.zip", "w", method) as archive:
        archive.writestr("a.csv", "a\n1\n2\n")
    assert scrapeqc.profile(tmp_path / "run.zip").metrics["rows"] == 2


@pytest.mark.parametrize(
    "rows", ["true a FROM range(2000000)", "repeat('x', 999) FROM range(9999)"]
)
def test_a_parquet_bomb_is_refused(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 2**20)
    path = tmp_path / "run.parquet"
    duckdb.sql(f"COPY (SELECT {rows}) TO '{path}' (COMPRESSION zstd, ROW_GROUP_SIZE 2000000)")
    with pytest.raises(scrapeqc.InputError, match="500 times"):
        scrapeqc.profile(path)


@pytest.mark.parametrize(("cell", "noted"), [("=1+1", True), (2, False)])
def test_a_formula_with_no_saved_result_is_noted(tmp_path, cell, noted):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([1, cell])
    book.save(tmp_path / "run.xlsx")
    assert ("no saved result" in str(scrapeqc.profile(tmp_path / "run.xlsx").notes)) == noted
