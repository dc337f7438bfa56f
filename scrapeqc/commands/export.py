"""Write a run's records as JSON Lines, CSV, xlsx or Parquet."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import scrapeqc
from scrapeqc.commands.options import add_records_at, output_format, tables_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one run; NAME=FILE names a table")
    parser.add_argument(
        "--output", required=True, type=Path, help="ends in .jsonl, .csv, .xlsx or .parquet"
    )
    parser.add_argument("--table", help="export this table alone")
    add_records_at(parser)


def run(options: Namespace) -> int:
    source, output = tables_of(options.files), options.output
    format = output_format(output, source)
    path = scrapeqc.export(
        source, output, format, table=options.table, records_at=options.records_at
    )
    print(f"Wrote {path}")
    return 0
