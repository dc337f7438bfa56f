"""Runs Schemathesis for under a minute against a portal of its own, and fails on a server error.

python benchmarks/fuzz_api.py PATH_OF_SCHEMATHESIS [more of its options]
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parent.parent
MANAGE = [sys.executable, str(ROOT / "manage.py")]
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


def wait_until(is_ready: Callable[[], object]) -> None:
    for _ in range(300):
        with suppress(requests.ConnectionError):
            if is_ready():
                return
        time.sleep(0.2)
    sys.exit("The portal did not get ready.")


def seed(api: str, key: str) -> None:
    http = requests.Session()
    http.headers["Authorization"] = f"Bearer {key}"
    wait_until(lambda: http.get(f"{api}/robots/").ok)
    http.post(f"{api}/robots/", json={"slug": "shop"}).raise_for_status()
    rules = {"rules": [{"rule": "required", "field": "absent"}]}
    http.put(f"{api}/robots/shop/rules/", json=rules).raise_for_status()
    file = ("run.jsonl", (ROOT / "examples/next.jsonl").read_bytes())
    http.post(f"{api}/robots/shop/runs/", files={"file": file}).raise_for_status()
    wait_until(lambda: http.get(f"{api}/runs/1/").json()["snapshot"])
    for _ in range(2):
        http.post(f"{api}/robots/shop/runs/", json={"forks": 3}).raise_for_status()
    for call in ("robots/shop/train", "runs/1/entities"):
        http.post(f"{api}/{call}/").raise_for_status()


def main() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    api = f"http://127.0.0.1:{port}/api/v1"
    with tempfile.TemporaryDirectory() as home:
        # A bare environment, so that mail goes to a folder and no real database is touched.
        env = {"PATH": os.environ["PATH"], "SCRAPEQC_HOME": home}
        bootstrap = [*MANAGE, "bootstrap", "--org", "fuzz", "--email", "admin@example.com"]
        key = subprocess.check_output(bootstrap, env=env, text=True).split()[-1]
        Path(home, "schemathesis.toml").write_text(CONFIG)
        with subprocess.Popen([*MANAGE, "serve", "--port", str(port)], env=env) as server:
            try:
                seed(api, key)
                run = [Path(sys.argv[1]).absolute(), "run", f"{api}/schema/", *OPTIONS]
                header = ["--header", f"Authorization: Bearer {key}"]
                return subprocess.call([*run, *header, *sys.argv[2:]], cwd=home)
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
