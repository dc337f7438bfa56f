"""Break copies of a good run, and show which faults the thresholds catch. Exits 1 on a miss."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

import scrapeqc
from scrapeqc.commands.options import add_json, add_records_at, read_thresholds, tables_of
from scrapeqc.wording import counted, printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="one good run; NAME=FILE names a table"
    )
    parser.add_argument(
        "--thresholds", required=True, type=Path, help="a file that `scrapeqc train` wrote"
    )
    parser.add_argument("--seed", type=int, default=0, help="picks other fields and records")
    add_records_at(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    drill = scrapeqc.fire_drill(
        tables_of(options.files),
        read_thresholds(options.thresholds),
        records_at=options.records_at,
        seed=options.seed,
    )
    if options.json:
        print(json.dumps({"caught": drill.caught, **drill.to_dict()}, indent=1))
    else:
        print(f"Caught {drill.caught} of {counted(len(drill.attempts), 'fault')}")
        for message in drill.already_failing:
            print(f"  note: the unbroken run fails too, which counts for no fault: {message}")
        for attempt in drill.attempts:
            print(f"  {'caught' if attempt.caught else 'MISSED'}  {printable(attempt.description)}")
            if attempt.message:
                print(f"            {attempt.message}")
    return int(drill.caught < len(drill.attempts))
