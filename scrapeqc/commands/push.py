"""Send a run to the portal at SCRAPEQC_URL, with the key in SCRAPEQC_API_KEY."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from scrapeqc.commands.options import tables_of
from scrapeqc.errors import InputError
from scrapeqc.wording import counted, listed, printable

if TYPE_CHECKING:
    from scrapeqc.client import Client, Result
    from scrapeqc.file_dates import FileDate


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="files or folders; NAME=FILE names a table")
    add("--robot", required=True, metavar="SLUG")
    add("--wait", action="store_true", help="exit 0, 1 or 2 by the verdict, as `check` does")
    add("--timeout", type=float, default=1800, metavar="SECONDS", help="of --wait (default: 1800)")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--trial", action="store_true", help="judge the run, and nothing more")
    modes.add_argument(
        "--backfill", action="store_true", help="send past runs, dated by their files' names"
    )
    add("--finished-at", type=datetime.fromisoformat, metavar="TIME", help="in ISO 8601")
    add("--duration", type=float, metavar="SECONDS", help="how long the run took")
    add("--inputs", type=Path, help="the run's input URLs, one on each line")
    add_patience(parser)


def add_patience(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--patience", type=float, default=60, metavar="SECONDS", help="of retries (default: 60)"
    )


@contextmanager
def connected(options: Namespace) -> Iterator["Client"]:
    import logging

    from scrapeqc.client import Client, PortalError

    logging.basicConfig(format="scrapeqc: %(message)s", level=logging.INFO)
    try:
        yield Client(patience=options.patience)
    except PortalError as error:
        raise InputError(str(error)) from error
    except KeyboardInterrupt:
        raise InputError("interrupted. To send anything that was kept: scrapeqc resend") from None


def run(options: Namespace) -> int:
    mode = "backfill" if options.backfill else "trial" if options.trial else "normal"
    inputs = None
    if options.inputs:
        inputs = options.inputs.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    runs = _runs(options)
    sent = []
    if len(runs) > 1:
        print(f"Sending {len(runs):,} past runs. If this stops, repeat it to send the rest.")
    with connected(options) as client:
        for number, (finished_at, files) in enumerate(runs, 1):
            sent.append(
                client.upload(
                    options.robot,
                    files,
                    mode=mode,
                    finished_at=finished_at,
                    duration=options.duration,
                    inputs=inputs,
                )
            )
            names = listed([Path(file).name for group in files.values() for file in group])
            print(f"[{number}/{len(runs)}] {printable(names)}: run {sent[-1]}", flush=True)
        if not options.wait:
            return 0
        return max(_report(client.wait(run, options.timeout)) for run in sent)


def _runs(options: Namespace) -> list[tuple[datetime | None, dict[str | None, list[str]]]]:
    """Each run's time and files, oldest first."""
    tables = tables_of(options.files)
    if options.finished_at:
        return [(options.finished_at, tables)]
    dated = _dated(tables)
    if not options.backfill:
        days = {date.finished_at.date() for _, _, date in dated if date.finished_at}
        if len(days) > 1 and any(Path(file).is_dir() for file in options.files):
            raise InputError(
                f"these files are dated on {len(days)} different days. Add --backfill to send "
                "each as a past run, or name the files to send them as one run"
            )
        return [(None, tables)]
    if problems := [f"{date.name} ({date.problem})" for _, _, date in dated if date.problem]:
        raise InputError(f"nothing was sent, as some files cannot be dated: {listed(problems)}")
    if not dated:
        raise InputError("there is no file to send")
    runs: dict[datetime, dict[str | None, list[str]]] = {}
    for table, file, date in dated:
        assert date.finished_at
        runs.setdefault(date.finished_at, {}).setdefault(table, []).append(str(file))
    return [(moment, runs[moment]) for moment in sorted(runs)]


def _dated(tables: dict[str | None, list[str]]) -> list[tuple[str | None, Path, "FileDate"]]:
    from scrapeqc.client.uploading import files_in
    from scrapeqc.file_dates import read_dates

    found = [
        (table, file, str(file.relative_to(Path(name).parent)))
        for table, names in tables.items()
        for name in names
        for file in files_in(Path(name))
    ]
    now = datetime.now(UTC)
    by_name = read_dates([file.name for _, file, _ in found], now=now)
    by_folder = read_dates([path for _, _, path in found], now=now)
    return [
        (table, file, folders if own.problem and not folders.problem else own)
        for (table, file, _), own, folders in zip(found, by_name, by_folder, strict=True)
    ]


def _report(result: "Result") -> int:
    run = result.run
    if result.status == "FAILED":
        print(f"scrapeqc: run {run['id']} FAILED: {' '.join(result.findings)}", file=sys.stderr)
        return 2
    unchecked = "" if run["checked"] or result.findings else " (not checked: no thresholds)"
    print(f"{result.status}{unchecked}: {counted(run['rows'] or 0, 'record')}, {run['url']}")
    for finding in result.findings:
        print(f"  - {finding}")
    for test in result.failed_tests:
        print(f"FAILED  {test['description']}: {test['message']}")
    return int(not result.passed)
