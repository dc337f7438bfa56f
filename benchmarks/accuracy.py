"""Counts false alarms and faults caught on generated histories.

Each run is judged by the runs before it, and a false alarm is then marked OK. Each of the fire
drill's faults is put into a run picked at random, plainly and subtly. The history then goes on in
two ways: a leak of 2% more records each run, to be caught before 20% are gone, and a step up by a
new section of the site, which may give one alarm and, once accepted, no more.
"""

import argparse
import itertools
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random

if not __package__:
    sys.path.insert(0, str(Path(__file__).parents[1]))

import scrapeqc
from benchmarks.scrapers import SCRAPERS, Record
from scrapeqc.drill.breaking import aim, describe, write_broken
from scrapeqc.drill.copies import copy_table
from scrapeqc.drill.faults import FAULTS
from scrapeqc.reading.records import to_json
from scrapeqc.reading.sources import open_run

FIRST_JUDGED = 8
LEAK_RUNS = 9
STEP_RUNS = 4
# The share of each site that is scraped before the step.
SCRAPED = 0.75
HEADINGS = {
    "good": "False alarms",
    "plain": "Plain caught",
    "subtle": "Subtle caught",
    "leak": "Leak caught",
    "step": "Alarms after step",
}


@dataclass
class Outcome:
    scraper: str
    case: str
    fault: str | None
    description: str
    finding: str | None

    @property
    def wrong(self) -> bool:
        return (self.finding is not None) == (self.case in ("good", "step"))


class Robot:
    """Keeps learning from each run that passes or is marked OK."""

    def __init__(self, profiles: list[scrapeqc.Profile], accepted: set[int]) -> None:
        self.profiles, self.accepted = list(profiles), set(accepted)
        self.thresholds = scrapeqc.train(self.profiles, accepted=self.accepted)

    def finding(self, profile: scrapeqc.Profile) -> str | None:
        findings = scrapeqc.judge(profile, self.thresholds).findings
        return findings[0].message if findings else None

    def after(self, profile: scrapeqc.Profile, accept: bool) -> "Robot":
        accepted = self.accepted | ({len(self.profiles)} if accept else set())
        return Robot([*self.profiles, profile], accepted)


def measure(
    path: Path, when: datetime, records: dict[int, Record], share: float
) -> scrapeqc.Profile:
    """Scrapes a share of the site: the same records each run, evenly spread."""
    kept = (record for number, record in records.items() if number * 0.6180339887 % 1 < share)
    path.write_text("".join(to_json(record) + "\n" for record in kept), encoding="utf-8")
    return scrapeqc.profile(path, finished_at=when)


def replay(name: str, seed: int, size: int, runs: int) -> list[Outcome]:
    chance = Random(f"{name} {seed} faults")
    history = SCRAPERS[name](Random(f"{name} {seed}"), round(size / SCRAPED))
    cases = [
        (chance.randrange(FIRST_JUDGED, runs), fault, case, share)
        for fault in FAULTS
        for case, share in (("plain", fault.plain), ("subtle", fault.subtle))
    ]
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        path, spare, broken = (Path(folder, f"{stem}.jsonl") for stem in ("run", "copy", "broken"))
        first = [measure(path, *next(history), SCRAPED) for _ in range(FIRST_JUDGED)]
        robot = Robot(first, set())
        for position in range(FIRST_JUDGED, runs):
            when, records = next(history)
            profile = measure(path, when, records, SCRAPED)
            alarm = robot.finding(profile)
            outcomes.append(Outcome(name, "good", None, f"run {position}", alarm))
            # A fault waits for a run that passes, so that no false alarm counts as a catch.
            due = [] if alarm else [case for case in cases if case[0] <= position]
            if due:
                cases = [case for case in cases if case[0] > position]
                with open_run(path) as run:
                    copy = copy_table(run.tables[0], spare)
            for _, fault, case, share in due:
                if target := aim(fault, [copy], chance):
                    write_broken(fault, target, share, chance, broken)
                    finding = robot.finding(scrapeqc.profile(broken, finished_at=when))
                    description = describe(fault, target, share)
                    outcomes.append(Outcome(name, case, fault.slug, description, finding))
            robot = robot.after(profile, accept=alarm is not None)
        leaking, leak = robot, None
        for step, (when, records) in enumerate(itertools.islice(history, LEAK_RUNS), 1):
            if leak is None:
                profile = measure(path, when, records, SCRAPED * (1 - 0.02 * step))
                leak = leaking.finding(profile)
                leaking = leaking.after(profile, accept=False)
            if step <= STEP_RUNS:
                profile = measure(path, when, records, 1)
                alarm = robot.finding(profile)
                if step > 1:
                    outcomes.append(Outcome(name, "step", None, f"run {step} of the step", alarm))
                robot = robot.after(profile, accept=alarm is not None)
        outcomes.append(Outcome(name, "leak", None, "2% more lost each run", leak))
    return outcomes


def print_table(
    title: str, outcomes: list[Outcome], key: Callable[[Outcome], str | None], cases: list[str]
) -> None:
    print(f"\n{title:16}" + "".join(f"{HEADINGS[case]:>19}" for case in cases))
    for label in [*sorted(filter(None, set(map(key, outcomes)))), "all"]:
        cells = []
        for case in cases:
            own = [o for o in outcomes if o.case == case and label in ("all", key(o))]
            alarms = sum(outcome.finding is not None for outcome in own)
            cells.append(f"{alarms}/{len(own)} {alarms / len(own):6.1%}" if own else "")
        print(f"{label:16}" + "".join(f"{cell:>19}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=600, help="records in a usual run")
    parser.add_argument("--runs", type=int, default=28, help="good runs in each history")
    parser.add_argument("--scraper", action="append", choices=SCRAPERS, help="only this one")
    parser.add_argument("--verbose", action="store_true", help="list each miss and false alarm")
    options = parser.parse_args()
    if options.runs <= FIRST_JUDGED or options.size < 30:
        parser.error(f"--runs must be over {FIRST_JUDGED}, and --size at least 30")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    work = partial(replay, seed=options.seed, size=options.size, runs=options.runs)
    with ProcessPoolExecutor(2) as pool:
        outcomes = list(itertools.chain.from_iterable(pool.map(work, options.scraper or SCRAPERS)))
    print_table("Scraper", outcomes, lambda outcome: outcome.scraper, list(HEADINGS))
    print_table("Fault", outcomes, lambda outcome: outcome.fault, ["plain", "subtle"])
    for o in outcomes:
        if options.verbose and o.wrong:
            print(f"{o.scraper}, {o.case}: {o.description}: {o.finding or 'missed'}")


if __name__ == "__main__":
    main()
