"""Generated scrapers that work: every change in their runs is a change in the world."""

import itertools
import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

Record = dict[str, Any]
# When each run finished, and its records under numbers that stay with them from run to run.
History = Iterator[tuple[datetime, dict[int, Record]]]

_SYLLABLES = ["ka", "lor", "min", "ta", "ve", "ro", "sun", "del", "pa", "nis", "or", "bel", "ü"]


def _words(chance: Random, least: int, most: int) -> str:
    lengths = (chance.randint(1, 4) for _ in range(chance.randint(least, most)))
    return " ".join("".join(chance.choices(_SYLLABLES, k=n)) for n in lengths).capitalize()


def _popular(chance: Random, stem: str, among: int) -> str:
    return f"{stem} {int((among + 1) ** chance.random())}"


def _price(chance: Random) -> float:
    return round(int(chance.lognormvariate(3.4, 0.9)) + 0.99, 2)


def _about(chance: Random, mean: float, spread: float = 0.0) -> int:
    """A count with Poisson-like noise, around a mean that varies by `spread` itself."""
    mean *= chance.lognormvariate(0, spread)
    return max(0, round(chance.gauss(mean, math.sqrt(mean))))


def _times(chance: Random, hours: float = 24, skipped: float = 0.0) -> Iterator[datetime]:
    start = datetime(2026, 3, 2, 5, tzinfo=UTC)
    for step in itertools.count():
        if chance.random() >= skipped:
            yield start + timedelta(hours=hours * step, minutes=chance.uniform(0, 50))


class Site:
    """Records that come and go."""

    def __init__(self, chance: Random, size: int, make: Callable[[Random, int], Record]) -> None:
        self.chance, self.make, self.numbers = chance, make, itertools.count(10_000)
        self.records: dict[int, Record] = {}
        self.add(size)

    def add(self, count: int, **shared: Any) -> None:
        for number in itertools.islice(self.numbers, count):
            self.records[number] = self.make(self.chance, number) | shared

    def some(self, share: float) -> list[Record]:
        return [record for record in self.records.values() if self.chance.random() < share]

    def turn_over(self, share: float, growth: float = 0.0, spread: float = 0.3) -> None:
        size = len(self.records)
        gone = min(size, _about(self.chance, size * share, spread))
        for number in self.chance.sample(list(self.records), gone):
            del self.records[number]
        self.add(_about(self.chance, size * (share + growth), spread))

    def crawl(self, missed: float = 0.003) -> dict[int, Record]:
        """Even a sound scraper loses a few pages to timeouts."""
        missed *= self.chance.expovariate(1)
        return {n: record for n, record in self.records.items() if self.chance.random() >= missed}


def _product(chance: Random, number: int) -> Record:
    return {
        "url": f"https://shop.example/p/{number}",
        "title": _words(chance, 3, 7),
        "brand": _popular(chance, "Brand", 60) if chance.random() < 0.93 else None,
        "category": _popular(chance, "Aisle", 12),
        "price": _price(chance),
        "sale_price": None,
        "in_stock": chance.random() < 0.88,
        "reviews": int(chance.paretovariate(0.9)) - 1,
    }


def _trade(site: Site) -> None:
    chance = site.chance
    for record in site.some(0.06 * chance.lognormvariate(0, 0.5)):
        record["price"] = round(int(record["price"] * chance.lognormvariate(0, 0.1)) + 0.99, 2)
    for record in site.some(0.15):
        record["in_stock"] = chance.random() < 0.88
    for record in site.some(0.1):
        record["reviews"] += 1 + record["reviews"] // 100


def catalogue(chance: Random, size: int) -> History:
    site = Site(chance, size, _product)
    for when in _times(chance):
        site.turn_over(0.008)
        _trade(site)
        yield when, site.crawl()


def bursts(chance: Random, size: int) -> History:
    """A shop with sales, supplier price rises and deliveries of new lines."""
    site = Site(chance, size, _product)
    for when in _times(chance):
        site.turn_over(0.01, spread=0.8)
        _trade(site)
        event = chance.random()
        for record in site.some(0.4):
            record["sale_price"] = None
        if event < 0.2:
            for record in site.some(chance.uniform(0.05, 0.2)):
                record["sale_price"] = round(record["price"] * chance.choice([0.7, 0.8, 0.9]), 2)
        elif event < 0.35:
            for record in site.some(chance.uniform(0.1, 0.3)):
                record["price"] = round(record["price"] * 1.05, 2)
        elif event < 0.45:
            site.add(_about(chance, size * 0.03, 0.4), brand=_popular(chance, "Brand", 60))
        yield when, site.crawl()


def growth(chance: Random, size: int) -> History:
    """A young registry, some 5% larger each run."""

    def package(chance: Random, number: int) -> Record:
        return {
            "id": number,
            "name": _words(chance, 2, 3),
            "summary": _words(chance, 4, 18) if chance.random() < 0.8 else "",
            "licence": chance.choices(["MIT", "Apache-2.0", "GPL-3.0", None], [6, 2, 1, 1])[0],
            "version": f"0.{chance.randint(1, 12)}.0",
            "downloads": int(chance.lognormvariate(4, 2)),
        }

    site = Site(chance, size // 3, package)
    for when in _times(chance):
        site.turn_over(0.002, growth=0.05)
        for record in site.some(0.7):
            record["downloads"] += _about(chance, 1 + record["downloads"] * 0.03)
        for record in site.some(0.04):
            record["version"] = record["version"][:-1] + str(chance.randint(1, 9))
        yield when, site.crawl()


def weekly(chance: Random, size: int) -> History:
    """The day's job adverts: far fewer at weekends, and one run in six is skipped."""

    def advert(chance: Random, number: int) -> Record:
        return {
            "url": f"https://jobs.example/{number}",
            "title": _words(chance, 2, 5),
            "employer": _popular(chance, "Employer", 400),
            "salary": 500 * int(chance.lognormvariate(4.4, 0.35))
            if chance.random() < 0.6
            else None,
            "remote": chance.random() < 0.25,
        }

    site = Site(chance, 0, advert)
    for when in _times(chance, skipped=1 / 6):
        site.records.clear()
        busy = (1.15, 1.1, 1.05, 1, 0.9, 0.45, 0.4)[when.weekday()]
        site.add(_about(chance, size * busy, 0.05), posted=when.date().isoformat())
        yield when, site.crawl()


def front_page(chance: Random, size: int) -> History:
    """A few dozen stories, of which about half are new each run."""

    def story(chance: Random, number: int) -> Record:
        return {
            "id": number,
            "headline": _words(chance, 4, 12),
            "link": f"https://site{chance.randint(1, 90)}.example/{chance.getrandbits(32):x}",
            "author": _popular(chance, "user", 2000),
            "points": 3 + int(chance.lognormvariate(3, 1.2)),
        }

    site = Site(chance, 70, story)
    for when in _times(chance, hours=8):
        for record in site.some(0.9):
            record["points"] += int(record["points"] * chance.expovariate(2))
        for number in chance.sample(list(site.records), min(60, _about(chance, 33, 0.15))):
            del site.records[number]
        site.add(70 - len(site.records))
        ranked = sorted(site.records.items(), key=lambda item: -item[1]["points"])
        yield when, dict(ranked)


def wide(chance: Random, size: int) -> History:
    """Forty readings for each station, which the weather moves together."""
    levels = [chance.choice([0.5, 8, 60, 1000]) for _ in range(40)]
    gaps = [chance.choice([0, 0, 0.02, 0.3]) for _ in levels]
    site = Site(chance, size // 3, lambda chance, _: {"bias": chance.lognormvariate(0, 0.2)})
    weather = [0.0] * 4
    for when in _times(chance):
        weather = [0.8 * front + chance.gauss(0, 0.04) for front in weather]
        records = {}
        for number, station in site.crawl(missed=0.015).items():
            records[number] = record = dict[str, Any](station=f"ST{number}")
            for at, (level, gap) in enumerate(zip(levels, gaps, strict=True)):
                reading = level * station["bias"] * chance.lognormvariate(weather[at % 4], 0.08)
                record[f"reading_{at}"] = None if chance.random() < gap else round(reading, 2)
        yield when, records


def nested(chance: Random, size: int) -> History:
    def offers() -> list[Record]:
        return [
            {"agent": _popular(chance, "Agent", 9), "price": _price(chance)}
            for _ in range(chance.choice([0, 1, 2, 2, 3, 5]))
        ]

    def hotel(chance: Random, number: int) -> Record:
        return {
            "id": f"H-{number}",
            "name": _words(chance, 2, 5),
            "address": {"city": _popular(chance, "Town", 40), "street": _words(chance, 2, 4)},
            "rating": {"score": round(chance.triangular(5, 10, 8.4), 1)},
            "tags": chance.sample(["pool", "wifi", "parking", "spa", "pets"], chance.randint(0, 4)),
            "offers": offers(),
        }

    site = Site(chance, size, hotel)
    for when in _times(chance):
        site.turn_over(0.004)
        for record in site.some(chance.uniform(0.2, 0.4)):
            record["offers"] = offers()
        yield when, site.crawl()


def no_identity(chance: Random, size: int) -> History:
    """Fares, with nothing that names a record."""

    def fare(chance: Random, number: int) -> Record:
        return {
            "origin": _popular(chance, "Port", 15),
            "destination": _popular(chance, "City", 30),
            "cabin": chance.choices(["economy", "premium", "business"], [8, 1, 1])[0],
            "stops": chance.choice([0, 0, 1, 1, 2]),
            "fare": 5 * int(chance.lognormvariate(3.5, 0.6)),
        }

    site, demand = Site(chance, size, fare), 0.0
    for when in _times(chance):
        site.turn_over(0.1, spread=0.1)
        demand = 0.7 * demand + chance.gauss(0, 0.03)
        fares = site.crawl().items()
        yield when, {n: r | {"fare": round(r["fare"] * math.exp(demand))} for n, r in fares}


SCRAPERS = {
    scraper.__name__: scraper
    for scraper in (wide, nested, catalogue, bursts, growth, weekly, front_page, no_identity)
}
