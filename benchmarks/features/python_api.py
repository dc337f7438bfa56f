"""Each feature through the Python API. Imports and preparation are not timed."""

import os
import resource
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

import scrapeqc
from benchmarks.features.catalog import EXPORTS, GOOD_RUNS, PREVIOUS, READS, RULES, RUN
from benchmarks.timing import Cost, mebibytes

for _name in scrapeqc.__all__:
    getattr(scrapeqc, _name)


def measure(feature: str, folder: Path) -> Cost:
    """Needs a process of its own, for the peak."""
    os.chdir(folder)
    call = _prepared(feature)
    started, cpu_started = time.perf_counter(), time.process_time()
    call()
    peak = mebibytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return Cost(time.perf_counter() - started, time.process_time() - cpu_started, peak)


def _prepared(feature: str) -> Callable[[], object]:
    if feature in READS:
        return lambda: scrapeqc.profile(READS[feature])
    if feature in RULES:
        return lambda: scrapeqc.validate(RUN, RULES[feature], previous=PREVIOUS)
    if feature in EXPORTS:
        source, format = EXPORTS[feature]
        return lambda: scrapeqc.export(source, f"out.{format}", format)
    if feature == "read-frame":
        frame = duckdb.read_csv("run.csv").df()
        return lambda: scrapeqc.profile(frame)
    thresholds = scrapeqc.Thresholds.from_json(Path("thresholds.json").read_bytes())
    if feature == "backtest":
        history = [scrapeqc.profile(name) for name in GOOD_RUNS] * 10
        good = [True] * len(history)
        return lambda: scrapeqc.backtest(history, good, current=thresholds, proposed=thresholds)
    calls: dict[str, Callable[[], object]] = {
        "train": lambda: scrapeqc.train(map(scrapeqc.profile, GOOD_RUNS)),
        "judge": lambda: scrapeqc.check(RUN, thresholds=thresholds),
        "drill": lambda: scrapeqc.fire_drill(RUN, thresholds),
        "diff": lambda: scrapeqc.changes(RUN, PREVIOUS, identity=["url"]),
        "entities": lambda: scrapeqc.resolve(RUN),
    }
    return calls[feature]
