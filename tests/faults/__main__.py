"""Sends runs to a portal while its parts are killed and taken away, then checks its promises."""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.faults import promises
from tests.faults.chaos import Chaos
from tests.faults.deployment import Deployment
from tests.faults.scrapers import Scraper, plan

SECONDS_A_RUN = 0.6
SHORTEST_CHAOS = 100
SENDERS = 16
STUCK_AFTER = 300


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--storage", choices=["s3", "local"], default="s3")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    folder = Path(tempfile.mkdtemp(prefix="scrapeqc-faults-"))
    print(f"{vars(options)}; the logs are in {folder}", flush=True)
    with ExitStack() as stack:
        deployment = Deployment(stack, folder, database=options.database, storage=options.storage)
        broken = run(deployment, plan(options.runs, random.Random(options.seed)), options.seed)
    print(*broken, sep="\n")
    if broken:
        sys.exit(f"FAILED in {len(broken)} ways. The logs are kept in {folder}")
    shutil.rmtree(folder)
    print("PASSED")


def run(deployment, arrivals, seed):
    scrapers = [Scraper(machine, deployment.key) for machine in deployment.machines]
    scrapers[0].set_up(sorted({arrival.robot for arrival in arrivals}), deployment.endpoint.url)
    chaos, started = Chaos(deployment, arrivals, seed), time.monotonic()
    with chaos.raging():
        send(arrivals, scrapers)
    calm = time.monotonic()
    left = settle(deployment)
    print(f"\n{len(arrivals)} runs in {calm - started:.0f} s, under these faults:")
    for fault, count in sorted(chaos.counts.items()):
        print(f"{count:6}  {fault}")
    print(f"The work was done {time.monotonic() - calm:.0f} s after the last of them.")
    summarize(deployment, arrivals)
    broken = [way for promise in promises.PROMISES for way in promise(deployment, arrivals)]
    return [f"Work is stuck: {left}", *broken] if left else broken


def send(arrivals, scrapers):
    pause = max(SECONDS_A_RUN, SHORTEST_CHAOS / len(arrivals))
    pool = ThreadPoolExecutor(SENDERS)
    try:
        sending = []
        for arrival in arrivals:
            sending.append(pool.submit(scrapers[arrival.number % len(scrapers)].send, arrival))
            time.sleep(pause)
        for each in sending:
            each.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def settle(deployment):
    """Wait for as long as the backlog moves. Gives what is left of it."""
    before, moved = None, time.monotonic()
    while time.monotonic() - moved < STUCK_AFTER:
        held, left = promises.held_alerts(deployment), promises.backlog(deployment)
        if held and "runs_run" not in left:
            promises.end_the_day(deployment)
        if not (held or left or promises.held_alerts(deployment)):
            return {}
        if left != before:
            before, moved = left, time.monotonic()
            print(time.strftime("%H:%M:%S"), "waiting for", left, flush=True)
        time.sleep(5)
    return before or {"held alerts": held}


def summarize(deployment, arrivals):
    ids = [message["Message-ID"] for message in deployment.mail.messages]
    ((files,),) = deployment.rows("SELECT count(*) FROM runs_runfile")
    attempts = deployment.rows("SELECT attempts FROM runs_run WHERE mode = 'normal'")
    print("Verdicts expected:", dict(Counter(arrival.status for arrival in arrivals)))
    print("Runs by attempts used:", dict(sorted(Counter(n for (n,) in attempts).items())))
    print(f"Emails: {len(set(ids))}, and {len(ids) - len(set(ids))} repeats under the same id")
    print(f"Stored files that belong to no run: {deployment.stored_files() - files}")


try:
    main()
except (Exception, KeyboardInterrupt):
    traceback.print_exc()
    os._exit(1)  # the servers are stopped, and senders would go on trying to reach them
