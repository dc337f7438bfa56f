"""The files of one size. An odd shape has fewer records, and about as many bytes."""

import gzip
import json
import zipfile
from pathlib import Path
from typing import Any

import duckdb

import scrapeqc
from benchmarks.features.catalog import GOOD_RUNS, READS, RULES, RUN
from benchmarks.listings import write_listings
from scrapeqc.reading.query import literal

_DECIMALS = ["price", "list_price", "rating"]


def write_inputs(folder: Path, records: int, features: list[str]) -> None:
    for day, name in enumerate(GOOD_RUNS):
        write_listings(folder / name, records, day=day)
    for name in (RUN, "run.csv"):
        write_listings(folder / name, records, day=len(GOOD_RUNS))
    for name, rules in RULES.items():
        (folder / f"{name}.json").write_text(json.dumps(rules))
    thresholds = scrapeqc.train(scrapeqc.profile(folder / name) for name in GOOD_RUNS)
    (folder / "thresholds.json").write_bytes(thresholds.to_json())
    for feature in features:
        if feature in READS and not (target := folder / READS[feature]).exists():
            _write_variant(folder / RUN, target, records)


def _write_variant(run: Path, target: Path, records: int) -> None:
    if target.stem in _SHAPES:
        record_for, listings_each = _SHAPES[target.stem]
        numbers = range(max(1, records // listings_each))
        with target.open("w") as file:
            file.writelines(json.dumps(record_for(number)) + "\n" for number in numbers)
    elif target.stem == "late-key":
        target.write_bytes(run.read_bytes() + b'{"warranty": 2}\n')
    elif target.stem == "titled":
        target.write_bytes(b"Listings\n" + run.with_suffix(".csv").read_bytes())
    elif target.stem == "decimal-comma":
        _write_with_decimal_commas(run.with_suffix(".csv"), target)
    elif target.suffix == ".json":
        target.write_bytes(b"[" + run.read_bytes().rstrip().replace(b"\n", b",\n") + b"]")
    elif target.suffix == ".gz":
        target.write_bytes(gzip.compress(run.read_bytes(), 1))
    elif target.suffix == ".zip":
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(run, run.name)
    else:
        scrapeqc.export(run, target, target.suffix[1:])


def _write_with_decimal_commas(source: Path, target: Path) -> None:
    commas = ", ".join(f"replace({name}, '.', ',') AS {name}" for name in _DECIMALS)
    duckdb.execute(
        f"""COPY (SELECT * REPLACE ({commas}) FROM read_csv({literal(str(source))},
        all_varchar = true)) TO {literal(str(target))} (DELIMITER ';')"""
    )


def _wide(number: int) -> dict[str, Any]:
    return {f"field_{at}": number * at % 977 if at % 2 else f"v{number}" for at in range(1000)}


def _nested(number: int) -> dict[str, Any]:
    record: dict[str, Any] = {"offers": [{"price": number % 90 + at} for at in range(3)]}
    for level in range(12):
        record = {"name": f"level {level} of {number}", "inner": record}
    return record


def _long_text(number: int) -> dict[str, Any]:
    return {"id": number, "text": f"Paragraph {number} of a long page. " * 2000}


_SHAPES = {"wide": (_wide, 35), "nested": (_nested, 1), "long-texts": (_long_text, 100)}
