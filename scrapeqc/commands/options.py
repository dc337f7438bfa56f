"""Options that several subcommands take."""

from argparse import ArgumentParser


def add_records_at(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--records-at", metavar="PATH", help="where a JSON document keeps its records, such as data"
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
