"""Measure a run and judge it. Exits 0 for OK, 1 for a failure, 2 for input that cannot be read."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

import scrapeqc
from scrapeqc.commands.options import (
    add_identity,
    add_json,
    add_records_at,
    read_thresholds,
    tables_of,
)
from scrapeqc.wording import counted, format_number, printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="the files or folders of one run; NAME=FILE names a table",
    )
    parser.add_argument("--thresholds", type=Path, help="a file that `scrapeqc train` wrote")
    add_records_at(parser)
    add_identity(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    thresholds = read_thresholds(options.thresholds) if options.thresholds else None
    identity = options.identity or (thresholds.identity if thresholds else None)
    profile = scrapeqc.profile(
        tables_of(options.files), records_at=options.records_at, identity=identity
    )
    verdict = scrapeqc.judge(profile, thresholds)
    if options.json:
        result = {
            "status": verdict.status,
            "metrics": profile.metrics,
            "findings": msgspec.to_builtins(verdict.findings),
            "tests": [],
            "notes": profile.notes,
        }
        print(json.dumps(result, indent=1))
    else:
        _print_verdict(profile, verdict)
    return int(verdict.status != "OK")


def _print_verdict(profile: "scrapeqc.Profile", verdict: "scrapeqc.Verdict") -> None:
    unchecked = "" if verdict.checked or verdict.findings else " (not checked: no thresholds)"
    size = f"{counted(profile.rows, 'record')}, {counted(len(profile.fields), 'field')}"
    print(f"{verdict.status}{unchecked}: {size}")
    for finding in verdict.findings:
        print(f"  - {finding.message}")
        for example in finding.examples:
            now = "" if example.field is None else f": {example.value or '(empty)'}"
            print(
                f"      {example.record}{now}"
                + (f" (was {example.before})" if example.before else "")
            )
    for note in profile.notes:
        print(f"  note: {note}")
    if not verdict.checked and profile.fields:
        rows = [("field", "type", "filled", "distinct", "average")] + [
            (
                printable(name, 60),
                f.type or "",
                *map(format_number, (f.filled, f.distinct, f.average)),
            )
            for name, f in profile.fields.items()
        ]
        width = max(len(row[0]) for row in rows)
        print()
        for name, kind, *numbers in rows:
            print(f"{name:{width}}  {kind:8}" + "".join(f"{number:>14}" for number in numbers))
