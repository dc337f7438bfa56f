"""Times `scrapeqc.resolve` beside Splink on a company register whose duplicates are known.

python -m benchmarks.entities [--records 100000] [--million] [--no-splink]

Splink is installed once, in an environment of its own under the temporary folder. Each program
runs in a fresh process, and is timed from reading the file to its result, imports left out.
Exits 1 if Splink is faster, or if a million records take 4 GB, or over 15 times as long as 100,000.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
import venv
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import scrapeqc
from apps.pipeline.demo.register import register

SPLINK_HOME = Path(tempfile.gettempdir(), "scrapeqc-splink")
MILLION, MOST_GB, MOST_GROWTH = 1_000_000, 4, 1.5


def write_register(path: Path, size: int, seed: int = 0) -> list[int]:
    """Write a CSV file, and return each record's true entity."""
    truth: list[int] = []
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for firm, record in register(size, seed):
            if not truth:
                writer.writerow(record)
            writer.writerow(record.values())
            truth.append(firm)
    return truth


def pairwise(found: Sequence[int], truth: Sequence[int]) -> str:
    def pairs(entities: Iterable[Hashable]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(entities).values())

    right, claimed, real = pairs(zip(found, truth, strict=True)), pairs(found), pairs(truth)
    return (
        f"F1 {2 * right / max(claimed + real, 1):.1%} "
        f"(precision {right / max(claimed, 1):.1%}, recall {right / max(real, 1):.1%})"
    )


def _resolve(path: Path) -> tuple[list[int], float, float]:
    resolve = scrapeqc.resolve
    start = time.perf_counter()
    entities = resolve(path).entities
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return entities, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def time_ours(path: Path, truth: list[int]) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        entities, seconds, peak = pool.submit(_resolve, path).result()
    score = pairwise(entities, truth)
    print(f"ScrapeQC, {len(truth):,} records: {seconds:.1f} s, {peak:.2f} GB, {score}", flush=True)
    return seconds, peak


def time_splink(path: Path, truth: list[int]) -> float:
    python = SPLINK_HOME / "bin" / "python"
    if not list(SPLINK_HOME.glob("lib/*/site-packages/splink")):
        venv.create(SPLINK_HOME, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "splink>=5,<6"], check=True)
    script, answer = Path(__file__).with_name("splink_register.py"), path.with_suffix(".json")
    subprocess.run([python, "-P", script, path, answer], check=True)
    result = json.loads(answer.read_text())
    seconds: float = result["seconds"]
    score = pairwise(result["entities"], truth)
    print(f"Splink {result['version']}, to train and predict: {seconds:.1f} s, {score}", flush=True)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--million", action="store_true", help="also resolve a million records")
    parser.add_argument("--no-splink", action="store_true")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
        # Written elsewhere, since a process's peak memory starts at that of its parent.
        path = Path(folder, "register.csv")
        truth = writer.submit(write_register, path, options.records).result()
        seconds, _ = time_ours(path, truth)
        if not options.no_splink:
            ratio = seconds / time_splink(path, truth)
            print(f"ScrapeQC takes {ratio:.2f} times as long as Splink")
            missed |= ratio > 1
        if options.million:
            longer, peak = time_ours(path, writer.submit(write_register, path, MILLION).result())
            print(f"A million take {longer / seconds:.1f} times as long as {options.records:,}")
            missed |= peak >= MOST_GB or longer / seconds > MOST_GROWTH * MILLION / options.records
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
