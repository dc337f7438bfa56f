"""Races `scrapeqc check --rules` against Pandera on Polars and Soda on DuckDB.

    python -m benchmarks.peers [--records 1000000] [--seed 0] [--environments FOLDER]

Each is a whole process on the same listings, and the best of its turns counts. The peers are told
the column types. Exits 1 unless all find the same failing records and the same metrics of each
field.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import SCRAPEQC, Cost, run_timed

PEERS = {"pandera": ["pandera[polars]==0.37.1"], "soda": ["soda-duckdb==4.28.0"]}
SCRIPTS = Path(__file__).with_name("peer_scripts")
# One rule for each field, so a count is known by its field. The scripts translate this list.
RULES = [
    {"rule": "uniqueness", "field": "url"},
    {"rule": "uniqueness", "field": "title"},
    {"rule": "required", "field": "sku"},
    {"rule": "required", "field": "description"},
    {"rule": "required", "field": "list_price"},
    {"rule": "custom", "field": "price", "min": 5, "max": 400},
    {"rule": "custom", "field": "rating", "min": 1.5, "max": 5},
    {"rule": "custom", "field": "size", "one_of": ["S", "M", "L"]},
    {"rule": "custom", "field": "seller", "pattern": "^Seller [0-9]{2,4}$"},
]
_TEXTS = "sku url input_url title brand category currency size seller image_url description"
COLUMNS = {
    **dict.fromkeys([*_TEXTS.split(), "released", "scraped_at"], "VARCHAR"),
    **dict.fromkeys(["price", "list_price", "rating"], "DOUBLE"),
    **dict.fromkeys(["quantity", "reviews", "ean"], "BIGINT"),
    "in_stock": "BOOLEAN",
}


def python_of(peer: str, environments: Path) -> Path:
    python = environments / peer / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environments / peer], check=True)
    installed = [str(python), "-c", f"import {'soda_duckdb' if peer == 'soda' else peer}"]
    if subprocess.run(installed, capture_output=True, check=False).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[peer]], check=True)
    return python


def counts_in(tool: str, output: str) -> dict[str, float]:
    if tool in PEERS:
        return dict(json.loads(output.splitlines()[-1]))
    result = json.loads(output)
    metrics = {name: value for name, value in result["metrics"].items() if "row" not in name}
    return {test["field"]: test["failed"] for test in result["tests"]} | metrics


def race(commands: dict[str, list[object]], turns: int) -> bool:
    costs: dict[str, list[Cost]] = {tool: [] for tool in commands}
    counts = {}
    for _ in range(turns):
        for tool, command in commands.items():
            cost, output = run_timed(command)
            costs[tool].append(cost)
            counts[tool] = counts_in(tool, output)
    for tool, own in costs.items():
        seconds, cpu, peak = min(own)
        print(f"  {tool:10}{seconds:7.2f} s{cpu:7.2f} s of CPU{peak:7,.0f} MiB")
    differing = {
        name: [own.get(name) for own in counts.values()]
        for name, ours in counts["scrapeqc"].items()
        if not all(math.isclose(own.get(name, math.nan), ours) for own in counts.values())
    }
    print(f"  They differ: {differing}" if differing else "  The counts and metrics agree.")
    return not differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--formats", nargs="+", choices=["jsonl", "csv"], default=["jsonl", "csv"])
    parser.add_argument(
        "--environments",
        type=Path,
        default=Path(tempfile.gettempdir(), "scrapeqc-peers"),
        help="holds one environment for each peer; a missing one is installed",
    )
    options = parser.parse_args()
    pythons = {peer: python_of(peer, options.environments) for peer in PEERS}
    agreed = []
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.json")
        rules.write_text(json.dumps({"rules": RULES}))
        for format in options.formats:
            run = Path(folder, f"listings.{format}")
            sizes = [f"--records={options.records}", f"--seed={options.seed}"]
            run_timed([sys.executable, "-m", "benchmarks.listings", run, *sizes])
            commands: dict[str, list[object]] = {
                "scrapeqc": [SCRAPEQC, "check", run, "--rules", rules, "--json"]
            }
            for peer, python in pythons.items():
                commands[peer] = [
                    python,
                    SCRIPTS / f"with_{peer}.py",
                    run,
                    rules,
                    json.dumps(COLUMNS),
                ]
            print(f"{options.records:,} records, {format}, {run.stat().st_size / 1e6:,.0f} MB")
            agreed.append(race(commands, options.turns))
            run.unlink()
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
