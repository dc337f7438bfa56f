"""Records a second into a real `serve`, in emits of 500 from 8 forks, with none lost or doubled.

    python -m benchmarks.emits [--records N] [--postgres [URL]]

`--postgres` with no URL starts a server of its own. A URL must name an empty database.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.serving import Connection, portal, wait_for
from tests.services import postgres

FORKS, PER_EMIT = 8, 500
MUST, GOAL = 20_000, 100_000
REPEAT_EVERY = 20


def emit_body(fork: int, first: int) -> bytes:
    records = [
        {
            "id": number,
            "url": f"https://shop.example/products/{number}",
            "title": f"Product {number * 7919 % 100_003} in a box",
            "price": number * 31 % 9000 / 100,
            "in_stock": number % 7 > 0,
            "seller": {"name": f"Seller {number % 211}", "rating": number % 50 / 10},
        }
        for number in range(first, first + PER_EMIT)
    ]
    return json.dumps({"fork": fork, "records": records}).encode()


def measure(port: int, key: str, records: int) -> bool:
    def call(path: str, body: object = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        return json.loads(Connection(port, key).send(path, content))

    each = max(1, records // (FORKS * PER_EMIT))
    records = each * FORKS * PER_EMIT
    bodies = [
        [emit_body(fork, (fork * each + at) * PER_EMIT) for at in range(each)]
        for fork in range(FORKS)
    ]
    call("robots/", {"slug": "shop"})
    path = f"runs/{call('robots/shop/runs/', {'forks': FORKS})['id']}/"

    def feed(fork: int) -> None:
        connection = Connection(port, key)
        for at, body in enumerate(bodies[fork]):
            for _ in range(1 if at % REPEAT_EVERY else 2):
                connection.send(f"{path}emits/", body, f"{fork}-{at}")
        connection.send(f"{path}finish/", json.dumps({"fork": fork}).encode())

    started = time.perf_counter()
    with ThreadPoolExecutor(FORKS) as pool:
        list(pool.map(feed, range(FORKS)))
    seconds = time.perf_counter() - started
    wait_for(lambda: call(path)["status"] != "CHECKING")
    judged = time.perf_counter() - started - seconds
    run = call(path)
    ids = [
        json.loads(line)["id"]
        for file in run["files"]
        for line in Connection(port, key).send(f"{path}files/{file['id']}/").splitlines()
    ]
    exact = sorted(ids) == list(range(records)) and run["rows"] == records
    print(f"{records:,} records in {seconds:.2f} s: {records / seconds:,.0f} a second")
    print(f"must {MUST:,}, goal {GOAL:,}; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    print(f"{run['status']} {judged:.1f} s later; each record stored once: {exact}")
    return exact and records / seconds >= MUST


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=400_000)
    parser.add_argument("--postgres", nargs="?", const="own", default="", metavar="URL")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        own = options.postgres == "own"
        database = stack.enter_context(postgres(durable=True)).url if own else options.postgres
        print("PostgreSQL" if database else "SQLite")
        return 0 if measure(*stack.enter_context(portal(folder, database)), options.records) else 1


if __name__ == "__main__":
    sys.exit(main())
