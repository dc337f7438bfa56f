import json
from datetime import timedelta, timezone

import numpy as np
import pandas
import pytest

from scrapeqc.reading import frames

ZONES = [None, "UTC", "Europe/Berlin", "America/St_Johns", timezone(timedelta(hours=-3))]


def records_of(frame, scratch, monkeypatch):
    monkeypatch.setattr(frames, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(frames, "open_lines", lambda name, path, *_: path)
    return list(map(json.loads, frames.open_frame(frame, scratch).read_bytes().splitlines()))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_timestamp_is_written_as_pandas_writes_it(tmp_path, monkeypatch, unit, zone):
    random = np.random.default_rng(0)
    moments = random.integers(-(4 * 10**9), 4 * 10**9, 300).astype("M8[s]").astype(f"M8[{unit}]")
    moments[100:200] += random.integers(10**6, size=100) * np.timedelta64(1000, unit)
    moments[200:210] += np.timedelta64(1, unit)
    # Around the hour that Berlin had twice.
    moments[210:230] = np.datetime64("2026-10-24T23") + np.arange(20) * np.timedelta64(15, "m")
    moments[::9] = moments[280:] = "NaT"
    if unit == "s" and zone is None:
        moments[[1, 8, 15]] = ["0001-01-01", "0000-06-01", "12000-01-01"]
    column = pandas.Series(moments)
    if zone:
        column = column.dt.tz_localize("UTC").dt.tz_convert(zone)
    expected = [{"at": None if at is pandas.NaT else at.isoformat()} for at in column]
    assert records_of(pandas.DataFrame({"at": column}), tmp_path, monkeypatch) == expected


@pytest.mark.parametrize("name", ["a", "", "f1", 'a"b', "a\\b", "a\nb", "\ud83d"])
def test_any_name_and_text_is_kept(tmp_path, monkeypatch, name):
    records = [{name: text, "n": n} for n, text in enumerate(["a", "\ud83d", "é\n", None] * 5)]
    frame = pandas.DataFrame(
        [list(record.values()) for record in records],
        columns=pandas.Index([name, "n"], dtype=object),
        dtype=object,
    )
    assert records_of(frame, tmp_path, monkeypatch) == records


@pytest.mark.parametrize("kind", ["float32", "Float32", "float64", "Float64"])
def test_a_fraction_keeps_its_digits(tmp_path, monkeypatch, kind):
    frame = pandas.DataFrame({"n": pandas.Series([0.1, None, np.inf, 1e-7, 12.0], dtype=kind)})
    found = [record["n"] for record in records_of(frame, tmp_path, monkeypatch)]
    assert found == [0.1, None, None, 1e-7, 12.0]


def test_rows_without_columns_are_counted(tmp_path, monkeypatch):
    assert records_of(pandas.DataFrame(index=range(9)), tmp_path, monkeypatch) == [{}] * 9
