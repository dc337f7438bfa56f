"""Each feature through a real portal, from the call until its result can be read."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import requests

from benchmarks.features.catalog import EXPORTS, GOOD_RUNS, PREVIOUS, READS, RULES, RUN
from benchmarks.serving import wait_for
from benchmarks.timing import Cost

OFFERED = {*READS, *RULES, *EXPORTS, "train", "judge", "backtest", "drill", "diff", "entities"}


class Robot:
    """A new robot for each measurement, so that none finds its result already made."""

    def __init__(self, port: int, key: str, folder: Path) -> None:
        self._api, self._folder = f"http://127.0.0.1:{port}/api/v1/", folder
        self._headers = {"Authorization": f"Bearer {key}"}
        slug = uuid4().hex
        self._path = f"robots/{slug}/"
        self._send("POST", "robots/", json={"slug": slug, "identity": ["url"], "delivery": True})

    def measure(self, feature: str) -> Cost:
        call = self._prepared(feature)
        started = time.perf_counter()
        call()
        return Cost(time.perf_counter() - started)

    def _prepared(self, feature: str) -> Callable[[], object]:
        if feature in READS:
            return partial(self._upload, READS[feature])
        if feature in EXPORTS:
            source, format = EXPORTS[feature]
            return partial(self._ready, f"{self._snapshot(source)}download/?format={format}")
        if feature in RULES or feature == "diff":
            self._snapshot(PREVIOUS)
            if feature == "diff":
                return lambda: self._ready(f"{self._snapshot(RUN)}changes/")
            self._send("PUT", f"{self._path}rules/", json=RULES[feature])
            return partial(self._snapshot, RUN)
        if feature == "entities":
            return partial(self._job, f"{self._upload(RUN)}entities/")
        for day, name in enumerate(GOOD_RUNS, 1):
            self._upload(name, mode="backfill", finished_at=f"2026-01-0{day}")
        if feature == "train":
            return self._train
        self._train()
        edit = {"metrics": {"rows": {"min": 1}}}
        calls: dict[str, Callable[[], object]] = {
            "judge": partial(self._upload, RUN, finished_at="2026-01-04"),
            "backtest": partial(self._send, "POST", f"{self._path}backtest/", json=edit),
            "drill": partial(self._job, f"{self._path}fire-drill/"),
        }
        return calls[feature]

    def _send(self, method: str, path: str, **request: Any) -> requests.Response:
        url = self._api + path
        response = requests.request(method, url, headers=self._headers, timeout=3600, **request)
        if not response.ok:
            raise SystemExit(f"{path} answered {response.status_code}: {response.text[:300]}")
        return response

    def _get(self, path: str) -> Any:
        return self._send("GET", path).json()

    def _ready(self, path: str) -> None:
        wait_for(lambda: self._send("GET", path).status_code == requests.codes.ok)

    def _upload(self, name: str, **fields: str) -> str:
        with (self._folder / name).open("rb") as file:
            run = self._send("POST", f"{self._path}runs/", files={"file": file}, data=fields)
        path = f"runs/{run.json()['id']}/"
        wait_for(lambda: self._get(path)["status"] != "CHECKING")
        if self._get(path)["status"] == "FAILED":
            raise SystemExit(f"{name} was not read: {self._get(path)['findings']}")
        return path

    def _snapshot(self, name: str) -> str:
        run = self._upload(name)
        return f"snapshots/{wait_for(lambda: self._get(run)['snapshot'])}/"

    def _train(self) -> None:
        self._send("POST", f"{self._path}train/")
        wait_for(lambda: self._get(f"{self._path}thresholds/")["metrics"])

    def _job(self, path: str) -> None:
        self._send("POST", path)
        wait_for(lambda: not self._get(path)["pending"])
        if error := self._get(path).get("error"):
            raise SystemExit(f"{path} failed: {error}")
