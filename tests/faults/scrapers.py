"""The runs that arrive. They are sent with the product's own client, which repeats failed calls."""

import json
from dataclasses import dataclass

from urllib3 import encode_multipart_formdata

from scrapeqc.client.connection import Connection
from tests.pipeline.portal_process import wait_for
from tests.samples import jsonl, products

PATIENCE = 900
RUNS_A_ROBOT = 50  # so that a daily email has room to name every alert
TRAINING_RUNS = 8
DURATION, EMITS = 60, 2
RULES = {"identity": ["url"], "rules": [{"rule": "fill_rate", "field": "price", "threshold": 90}]}
# How often each kind comes, and the status that it must end with.
KINDS = {
    "good": (55, "OK"),
    "without prices": (15, "QC_FAIL"),
    "unreadable": (10, "FAILED"),
    "live and good": (12, "OK"),
    "live without prices": (5, "QC_FAIL"),
    "live and given up": (3, "FAILED"),
}


@dataclass
class Arrival:
    number: int
    robot: str
    kind: str
    run: int | None = None  # once the portal has acknowledged it

    @property
    def status(self):
        return KINDS[self.kind][1]

    @property
    def records(self):
        return products(seed=self.number, without=["price"] if "prices" in self.kind else [])

    @property
    def content(self):
        return b'[{"url": "cut' if self.kind == "unreadable" else jsonl(self.records).read()


def plan(count, dice):
    robots = [f"shop-{n}" for n in range(max(3, count // RUNS_A_ROBOT))]
    kinds = dice.choices(list(KINDS), [weight for weight, _ in KINDS.values()], k=count)
    return [Arrival(n, robots[n % len(robots)], kind) for n, kind in enumerate(kinds)]


class Scraper:
    def __init__(self, machine, key):
        self.api = Connection(machine.url, key, PATIENCE)

    def post(self, path, key, **body):
        return self.api.post(path, json.dumps(body), key=key)

    def set_up(self, robots, webhook_url):
        """Trained robots that deliver. Every other one goes on learning."""
        self.post("webhooks/", "hook", name="Hook", url=webhook_url)
        for n, robot in enumerate(robots):
            self.post("robots/", robot, slug=robot, time_limit=60, keep_learning=n % 2 == 0)
            self.api._call("PUT", f"robots/{robot}/rules/", None, json=RULES)
            for past in range(-TRAINING_RUNS, 0):
                self._upload(Arrival(past - 10**6, robot, "good"), mode="backfill")
            self.post(f"robots/{robot}/train/", f"{robot}-train")
        for robot in robots:
            path = f"robots/{robot}/thresholds/"
            wait_for(lambda path=path: self.api.get(path)["metrics"], PATIENCE)

    def send(self, arrival):
        arrival.run = self._live(arrival) if "live" in arrival.kind else self._upload(arrival)

    def _upload(self, arrival, mode="normal"):
        file = ("run.json", arrival.content)
        fields = {"file": file, "mode": mode, "duration": str(DURATION), "emits": str(EMITS)}
        body, kind = encode_multipart_formdata(fields)
        path, key = f"robots/{arrival.robot}/runs/", f"{arrival.robot}-{arrival.number}"
        return self.api.post(path, body, key=key, content_type=kind)["id"]

    def _live(self, arrival):
        key = f"live-{arrival.number}"
        run = self.post(f"robots/{arrival.robot}/runs/", key)["id"]
        for emit, records in enumerate((arrival.records[:100], arrival.records[100:])):
            self.post(f"runs/{run}/emits/", f"{key}-{emit}", records=records)
        if arrival.status == "FAILED":
            self.post(f"runs/{run}/fail/", f"{key}-end", reason="blocked")
        else:
            self.post(f"runs/{run}/finish/", f"{key}-end", duration=DURATION)
        return run
