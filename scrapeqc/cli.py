"""The `scrapeqc` command."""

import argparse
import contextlib
import ctypes
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from scrapeqc.commands import check, drill, export, push, resend, resolve, train
from scrapeqc.errors import InputError

UNREADABLE = 2
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def script() -> NoReturn:
    """A command is over too soon for collecting garbage, or tearing DuckDB down, to be of use."""
    gc.set_threshold(100_000)
    # Threads that sort keys need the GIL only for moments, and should not wait long for it.
    sys.setswitchinterval(0.0002)
    _keep_freed_memory()
    status = main()
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(status)


def _keep_freed_memory() -> None:
    """glibc would hand each batch's memory back to the kernel, and fault it in for the next."""
    if mallopt := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_TRIM_THRESHOLD, 2**28)
        mallopt(_M_TOP_PAD, 2**26)
        mallopt(_M_MMAP_THRESHOLD, 2**25)


def main(arguments: Sequence[str] | None = None) -> int:
    # Nothing here multiplies large matrices, and starting those threads delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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
