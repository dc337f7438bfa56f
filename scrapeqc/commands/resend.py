"""Send the runs that `push`, the Python client or Scrapy had to keep. Nothing is doubled."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrapeqc.commands.push import add_patience, connected


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="*",
        type=Path,
        metavar="FOLDER",
        help="kept runs (default: all that were meant for this portal and API key)",
    )
    add_patience(parser)


def run(options: Namespace) -> int:
    from scrapeqc.client import PortalError, Unreachable
    from scrapeqc.client.unsent import InUse

    status = 0
    with connected(options) as client:
        folders = options.folders or client.unsent()
        if not folders:
            print(f"Nothing is waiting in {client.unsent_folder}.")
        for number, folder in enumerate(folders, 1):
            place = f"[{number}/{len(folders)}]"
            try:
                if options.folders or client.kept_by_me(folder):
                    print(f"{place} sent run {client.resend(folder)}", flush=True)
                else:
                    print(f"{place} for another portal or key; to send: scrapeqc resend {folder}")
            except InUse as error:
                print(f"{place} {error}")
            except Unreachable:
                raise
            except PortalError as error:
                print(f"scrapeqc: {error}. To give up on it, delete {folder}", file=sys.stderr)
                status = 2
    return status
