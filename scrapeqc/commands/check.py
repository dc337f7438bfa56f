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

_RESULTS = {"passed": "passed", "failed": "FAILED", "not_evaluated": "skipped"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="the files or folders of one run; NAME=FILE names a table",
    )
    parser.add_argument("--thresholds", type=Path, help="a file that `scrapeqc train` wrote")
    parser.add_argument("--rules", type=Path, help="a YAML file of rules to test")
    parser.add_argument(
        "--previous",
        action="append",
        metavar="FILE",
        help="the last delivery, for rules that compare; repeat it for several files",
    )
    parser.add_argument("--inputs", type=Path, help="the run's input URLs, one on each line")
    add_records_at(parser)
    add_identity(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    thresholds = read_thresholds(options.thresholds) if options.thresholds else None
    profile, verdict, tests = scrapeqc.check(
        tables_of(options.files),
        rules=options.rules,
        thresholds=thresholds,
        previous=tables_of(options.previous) if options.previous else None,
        inputs=options.inputs,
        records_at=options.records_at,
        identity=options.identity,
    )
    if options.json:
        result = {
            "status": verdict.status,
            "metrics": profile.metrics,
            "findings": msgspec.to_builtins(verdict.findings),
            "tests": [test.summary() for test in tests],
            "notes": profile.notes,
        }
        print(json.dumps(result, indent=1))
    else:
        _print_verdict(profile, verdict)
        _print_tests(tests)
        if not verdict.checked and not tests and profile.fields:
            _print_fields(profile)
    return int(
        verdict.status != "OK" or any(test.result == "failed" or test.broke for test in tests)
    )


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


def _print_tests(tests: "scrapeqc.Tests") -> None:
    for test in tests:
        unit = "" if test.unit == "records" else "%"
        needs = f"{'at most' if test.unit == '±%' else 'at least'} {test.threshold}{unit}"
        achieved = "" if test.achieved is None else f" ({test.achieved}{unit}; needs {needs})"
        print(f"{_RESULTS[test.result]:8}{test.description}: {test.message}{achieved}")


def _print_fields(profile: "scrapeqc.Profile") -> None:
    rows = [("field", "type", "filled", "distinct", "average")] + [
        (printable(name, 60), f.type or "", *map(format_number, (f.filled, f.distinct, f.average)))
        for name, f in profile.fields.items()
    ]
    width = max(len(row[0]) for row in rows)
    print()
    for name, kind, *numbers in rows:
        print(f"{name:{width}}  {kind:8}" + "".join(f" {number:>13}" for number in numbers))
