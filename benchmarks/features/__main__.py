"""Times each feature through each interface, on a small and a large input and at ten times that.

    python -m benchmarks.features [--small 1000] [--large 100000] [--features 'export-*' drill]

Each size shows seconds, CPU seconds and peak MiB; REST shows seconds alone. Growth is the time at
the last size over that at the one before, so 10 is linear.
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.features import rest
from benchmarks.features.catalog import COMMANDS, FEATURES, RUN, SCRIPTS
from benchmarks.features.isolation import in_new_process
from benchmarks.serving import portal
from benchmarks.timing import SCRAPEQC, Cost, run_timed

OFFERED = {"python": set(FEATURES) - set(SCRIPTS), "command": set(COMMANDS), "rest": rest.OFFERED}


def shown(cost: Cost) -> str:
    more = "" if cost.peak_mib is None else f"{cost.cpu_seconds:7.2f}{cost.peak_mib:6.0f}"
    return f"{cost.seconds:10.2f}{more:13}"


def time_interface(interface: str, features: list[str], folders: list[Path]) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(portal(folders[0], "")) if interface == "rest" else None
        for feature in features:
            costs: list[Cost] = []
            for folder in folders:
                if server:
                    costs.append(rest.Robot(*server, folder).measure(feature))
                elif interface == "command":
                    costs.append(run_timed([SCRAPEQC, *COMMANDS[feature]], folder)[0])
                else:
                    costs.append(in_new_process("python_api", "measure", feature, folder))
            growth = f"{costs[-1].seconds / costs[-2].seconds:8.1f}" if costs[1:] else ""
            print(f"{feature:25}{interface:8}{''.join(map(shown, costs))}{growth}", flush=True)


def run_scripts(features: list[str], size: int, folder: Path) -> None:
    arguments: dict[str, list[object]] = {
        "upload": ["benchmarks.portal", "--only", "large", "--file", folder / RUN],
        "emits": ["benchmarks.emits", "--records", size],
    }
    for feature in SCRIPTS:
        if feature in features:
            print(f"\n{feature}, {size:,} records", flush=True)
            print(run_timed([sys.executable, "-m", *arguments[feature]])[1], end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=1000, help="records")
    parser.add_argument("--large", type=int, default=100_000, help="records")
    parser.add_argument("--sizes", type=int, nargs="+", help="these sizes instead of the three")
    parser.add_argument("--features", nargs="+", default=["*"], help=", ".join(FEATURES))
    parser.add_argument("--interfaces", nargs="+", choices=OFFERED, default=list(OFFERED))
    options = parser.parse_args()
    sizes = options.sizes or [options.small, options.large, 10 * options.large]
    for pattern in options.features:
        if not any(fnmatch(name, pattern) for name in FEATURES):
            parser.error(f"no feature matches {pattern}; --help lists them")
    features = [name for name in FEATURES if any(fnmatch(name, own) for own in options.features)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in sizes]
        for folder, size in zip(folders, sizes, strict=True):
            in_new_process("inputs", "write_inputs", folder, size, features)
        print(" " * 33 + "".join(f"{size:15,} records" for size in sizes))
        print(" " * 33 + f"{'s':>10}{'CPU s':>7}{'MiB':>6}" * len(sizes) + "  growth")
        for interface in options.interfaces:
            if offered := [name for name in features if name in OFFERED[interface]]:
                time_interface(interface, offered, folders)
        if "rest" in options.interfaces:
            for size, folder in zip(sizes, folders, strict=True):
                run_scripts(features, size, folder)


if __name__ == "__main__":
    main()
