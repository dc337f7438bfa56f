"""Learn thresholds from good runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import scrapeqc
from scrapeqc.commands.options import add_identity, add_records_at
from scrapeqc.disk import replacing
from scrapeqc.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one per good run, oldest first")
    parser.add_argument("--output", required=True, type=Path, help="the thresholds file to write")
    add_records_at(parser)
    add_identity(parser)


def run(options: Namespace) -> int:
    if any(options.output.resolve() == Path(file).resolve() for file in options.files):
        raise scrapeqc.InputError(f"--output would overwrite the run {options.output}")
    files = options.files[-scrapeqc.TRAINING_RUNS :]
    thresholds = scrapeqc.train(
        scrapeqc.profile(f, records_at=options.records_at, identity=options.identity) for f in files
    )
    with replacing(options.output) as draft:
        draft.write_bytes(thresholds.to_json())
    learned = counted(len(thresholds.bounds()), "threshold")
    print(f"Learned {learned} from {counted(thresholds.runs, 'run')}: {options.output}")
    for suspect in thresholds.suspects:
        outcome = "was left out" if suspect.left_out else "may be the new normal, and was kept"
        print(f"{files[suspect.position]} looks broken, and {outcome}: {suspect.message}")
    return 0
