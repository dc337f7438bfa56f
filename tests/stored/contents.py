"""What writing the samples and opening them share."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

STORED = Path(__file__).parent
ROOT = STORED.parents[1]
THIS_RELEASE = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
RULES = {
    "identity": ["url"],
    "rules": [
        {"rule": "uniqueness", "field": "url"},
        {"rule": "fill_rate", "field": "price", "threshold": 95},
        {"rule": "required", "field": "title"},
        {"rule": "type", "field": "url", "type": "url"},
        {"rule": "custom", "field": "title", "pattern": r"Product \d+", "max_length": 40},
        {"rule": "stability", "field": "price", "max_change": "50%"},
        {"rule": "min_records", "threshold": 50},
        {"rule": "records_per_input", "field": "url"},
        {"rule": "size_change", "threshold": 10},
        {"rule": "completeness", "max_empty": 50},
    ],
}


def in_portal(module, home, samples):
    """Runs the module's `main` in a process of its own, on the SQLite database in `home`."""
    env = {
        "PATH": os.environ["PATH"],
        "SCRAPEQC_HOME": str(home),
        "SCRAPEQC_SECRET_KEY": "This key is public, and belongs to the stored samples alone.",
        "SCRAPEQC_ALLOWED_HOSTS": "testserver",
    }
    code = f"import {module} as own, pathlib; own.main(pathlib.Path({str(samples)!r}))"
    command = [sys.executable, "manage.py", "shell", "--no-imports", "--command", code]
    subprocess.run(command, cwd=ROOT, env=env, check=True, timeout=600)


def lost(old, new, path=""):
    """The places at which `new` does not hold what `old` did. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from lost(old[key], new.get(key, ...), f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, f"{path}/{at}")
    elif old != new:
        yield f"{path}: was {old!r}, is {new!r}"
