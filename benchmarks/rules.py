"""Times the profile alone, then with ten rules and a previous run of the same size.

python -m benchmarks.rules [--records 1000000] [--format jsonl]

Exits 1 if the rules add more time than the profile takes.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import scrapeqc
from benchmarks.listings import write_listings

RULES = """
identity: [url]
rules:
  - {rule: uniqueness, field: url, threshold: 99}
  - {rule: fill_rate, field: description, threshold: 85}
  - {rule: required, field: title}
  - {rule: type, field: released, type: date}
  - {rule: custom, field: size, one_of: [S, M, L, XL]}
  - {rule: stability, field: price, max_change: 50%, threshold: 98}
  - {rule: min_records, threshold: 1000}
  - {rule: records_per_input, field: input_url, min: 5, threshold: 99}
  - {rule: size_change, threshold: 10}
  - {rule: completeness, max_empty: 70}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    options = parser.parse_args()
    rules = scrapeqc.parse_rules(RULES)
    with tempfile.TemporaryDirectory() as folder:
        small, previous, run = (
            write_listings(Path(folder, f"{day}.{options.format}"), records, day=day)
            for day, records in enumerate([100, options.records, options.records])
        )
        # So that neither timing includes the imports.
        scrapeqc.check(small, rules=rules, previous=small)
        start = time.perf_counter()
        scrapeqc.profile(run, identity=rules.identity)
        alone = time.perf_counter() - start
        tests = scrapeqc.check(run, rules=rules, previous=previous).tests
        added = time.perf_counter() - start - 2 * alone
    for test in tests:
        print(f"{test.result:14}{test.rule:18}{test.message}")
    print(f"{options.records:,} records: the profile takes {alone:.2f} s")
    print(f"The rules add {added:.2f} s, which is {added / alone:.2f} times the profile")
    return int(added > alone)


if __name__ == "__main__":
    sys.exit(main())
