"""The `scrapeqc` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from scrapeqc.commands import check, drill, export, push, resend, resolve, train
from scrapeqc.errors import InputError
from scrapeqc.process import tune_for_one_job

UNREADABLE = 2


def script() -> NoReturn:
    tune_for_one_job()
    status = main()
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"scrapeqc: standard output: {error.strerror}", file=sys.stderr)
        status = UNREADABLE
    os._exit(status)  # tearing DuckDB down would only take time


def main(arguments: Sequence[str] | None = None) -> int:
    # Nothing here multiplies large matrices, and starting those threads delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Huge pages would take memory for the unused end of each array that grows.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    parser = argparse.ArgumentParser(
        prog="scrapeqc", description="Tells when and why a web scraper broke."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (check, train, drill, resolve, export, push, resend):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        status: int = options.run(options)
    except InputError as error:
        print(f"scrapeqc: {error}", file=sys.stderr)
        return UNREADABLE
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return UNREADABLE
    except OSError as error:
        print(f"scrapeqc: {error.filename or 'error'}: {error.strerror}", file=sys.stderr)
        return UNREADABLE
    return status
