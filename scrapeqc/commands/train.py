"""Learn thresholds from good runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

import scrapeqc
from scrapeqc.commands.options import add_records_at
from scrapeqc.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one per good run, oldest first")
    parser.add_argument("--output", required=True, type=Path, help="the thresholds file to write")
    add_records_at(parser)


def run(options: Namespace) -> int:
    if any(options.output.resolve() == Path(file).resolve() for file in options.files):
        raise scrapeqc.InputError(f"--output would overwrite the run {options.output}")
    files = options.files[-scrapeqc.TRAINING_RUNS :]
    thresholds = scrapeqc.train(scrapeqc.profile(f, records_at=options.records_at) for f in files)
    options.output.write_bytes(msgspec.json.format(thresholds.to_json()))
    learned = counted(len(thresholds.bounds()), "threshold")
    print(f"Learned {learned} from {counted(thresholds.runs, 'run')}: {options.output}")
    return 0
