"""Writes the samples of the engine and the client."""

import logging
import shutil
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

import scrapeqc
from scrapeqc.client import Client, Unreachable
from tests.firms import firms
from tests.samples import jsonl, products
from tests.stored.contents import RULES


def write_run(path, records):
    path.write_bytes(jsonl(records).read())
    return path


def write_engine_formats(folder, scratch):
    *past, good = (write_run(scratch / f"{n}.jsonl", products(60, n)) for n in range(7))
    shutil.copy(good, folder / "good.jsonl")
    broken = write_run(folder / "broken.jsonl", products(60, 6, without=["price"]))
    edits = {"rows": scrapeqc.Edit(min=50)}
    thresholds = scrapeqc.train(map(scrapeqc.profile, past)).with_edits(edits, ["in_stock"])
    (folder / "rules.yaml").write_text(scrapeqc.load_rules(RULES).to_yaml())
    checked = scrapeqc.check(broken, rules=RULES, thresholds=thresholds)
    memory = scrapeqc.EntityMemory(same=[("a", "b")], kinds={"phone": {"N/A": "placeholder"}})
    for stored in (
        scrapeqc.profile(past[-1]),
        thresholds,
        scrapeqc.load_rules(RULES),
        checked.verdict,
        next(test for test in checked.tests if test.failed),
        scrapeqc.changes(good, past[-1], identity=["url"], most=2),
        scrapeqc.fire_drill(good, thresholds),
        memory,
        scrapeqc.resolve(write_run(scratch / "firms.jsonl", firms()), memory=memory),
    ):
        (folder / f"{type(stored).__name__}.json").write_bytes(stored.to_json())


def write_unsent_runs(folder):
    logging.getLogger("scrapeqc").disabled = True  # it would report the outage
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        client = Client(url, "none", patience=0, unsent=folder / "unsent", progress=False)
        with suppress(Unreachable):
            client.upload("shop", folder / "good.jsonl")
        with suppress(Unreachable), client.live("shop") as run:
            run.emit(products(5)[:5], table="products")
    for lock in folder.glob("unsent/*/lock"):
        lock.unlink()


def main(samples):
    with tempfile.TemporaryDirectory() as scratch:
        write_engine_formats(samples, Path(scratch))
    write_unsent_runs(samples)
