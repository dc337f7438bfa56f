"""A real `serve` of one's own, and a cheap way to call it."""

import http.client
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

MANAGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]


class Connection:
    def __init__(self, port: int, key: str) -> None:
        self.http = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def send(self, path: str, body: bytes | None = None, key: str = "") -> bytes:
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        self.http.request("POST" if body else "GET", f"/api/v1/{path}", body, headers)
        return self.answer()

    def answer(self) -> bytes:
        response = self.http.getresponse()
        content = response.read()
        if response.status >= 300:
            raise SystemExit(f"The portal answered {response.status}: {content[:300]!r}")
        return content


def wait_for(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise SystemExit("The portal did not answer in time.")


@contextmanager
def portal(folder: Path, database: str) -> Iterator[tuple[int, str]]:
    """Its port and an admin's key. Mail goes to a folder, whatever the environment says."""
    env = {name: os.environ[name] for name in ("PATH", "WEB_CONCURRENCY") if name in os.environ}
    env |= {"SCRAPEQC_HOME": str(folder / "home"), "DATABASE_URL": database}
    bootstrap = [*MANAGE, "bootstrap", "--org", "bench", "--email", "admin@example.com"]
    key = subprocess.check_output(bootstrap, env=env, text=True).split()[-1]
    log = folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen([*MANAGE, "serve", "--port=0"], env=env, stdout=output) as server,
    ):
        try:
            port = int(wait_for(lambda: re.search(r"is at \S+:(\d+)/", log.read_text()))[1])
            wait_for(lambda: Connection(port, key).send("robots/"))
            time.sleep(3)  # the workers are still starting
            yield port, key
        finally:
            server.terminate()
