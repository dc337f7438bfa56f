"""Runs Schemathesis for under a minute against a portal of its own, and fails on a server error.

python -m benchmarks.fuzz_api PATH_OF_SCHEMATHESIS [more of its options]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import requests

from benchmarks.serving import portal, wait_for

ROOT = Path(__file__).resolve().parent.parent
# Real objects, or nearly every call would end at a 404. Key 1 is the one in use.
CONFIG = """
[parameters]
"path.slug" = "shop"
"path.run_id" = 1
"path.snapshot_id" = 1
"path.test_id" = 1
"path.file_id" = 1
"path.member_id" = 1
"path.key_id" = 2

[[operations]]
include-path-regex = "emits|heartbeat"
parameters = { "path.run_id" = 2 }

[[operations]]
include-path-regex = "finish/|fail/"
parameters = { "path.run_id" = 3 }
"""
OPTIONS = [
    *("--checks", "not_a_server_error", "--phases", "fuzzing", "--max-examples", "10"),
    *("--max-time", "45", "--seed", "1", "--max-redirects", "0", "--no-shrink"),
    *("--suppress-health-check", "all", "--warnings", "off"),
    # Nothing may be sent to a generated address.
    *("--exclude-path-regex", "webhook|slack"),
]


def seed(api: str, key: str) -> None:
    http = requests.Session()
    http.headers["Authorization"] = f"Bearer {key}"
    http.post(f"{api}/robots/", json={"slug": "shop"}).raise_for_status()
    rules = {"rules": [{"rule": "required", "field": "absent"}]}
    http.put(f"{api}/robots/shop/rules/", json=rules).raise_for_status()
    file = ("run.jsonl", (ROOT / "examples/next.jsonl").read_bytes())
    http.post(f"{api}/robots/shop/runs/", files={"file": file}).raise_for_status()
    wait_for(lambda: http.get(f"{api}/runs/1/").json()["snapshot"])
    for _ in range(2):
        http.post(f"{api}/robots/shop/runs/", json={"forks": 3}).raise_for_status()
    for call in ("robots/shop/train", "runs/1/entities"):
        http.post(f"{api}/{call}/").raise_for_status()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, portal(Path(folder), "") as (port, key):
        api = f"http://127.0.0.1:{port}/api/v1"
        Path(folder, "schemathesis.toml").write_text(CONFIG)
        seed(api, key)
        run = [Path(sys.argv[1]).absolute(), "run", f"{api}/schema/", *OPTIONS]
        header = ["--header", f"Authorization: Bearer {key}"]
        return subprocess.call([*run, *header, *sys.argv[2:]], cwd=folder)


if __name__ == "__main__":
    sys.exit(main())
