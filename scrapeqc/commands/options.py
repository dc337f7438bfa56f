"""Options that several subcommands take."""

import os
from argparse import ArgumentParser
from pathlib import Path

import scrapeqc


def add_records_at(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--records-at", metavar="PATH", help="where a JSON document keeps its records, such as data"
    )


def add_identity(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--identity",
        action="append",
        metavar="FIELD",
        help="a field that identifies a record; repeat it for several (default: found in the data)",
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def tables_of(arguments: list[str]) -> dict[str | None, list[str]]:
    """`NAME=FILE` puts a file in a named table, unless a file has that very name."""
    tables: dict[str | None, list[str]] = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if name and file and os.sep not in name and not os.path.lexists(argument):
            tables.setdefault(name, []).append(file)
        else:
            tables.setdefault(None, []).append(argument)
    return tables


def output_format(output: Path, source: dict[str | None, list[str]]) -> str:
    """The format that the suffix names. A bad `--output` is refused before any work is done."""
    from scrapeqc.exporting.writing import require_format

    if output.resolve() in [Path(file).resolve() for files in source.values() for file in files]:
        raise scrapeqc.InputError(f"{output} is one of the run's files: choose another --output")
    format = output.suffix.removeprefix(".").lower()
    require_format(format)
    return format


def read_thresholds(path: Path) -> "scrapeqc.Thresholds":
    try:
        return scrapeqc.Thresholds.from_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except scrapeqc.InputError as error:
        raise scrapeqc.InputError(f"{path} is {error}") from error
