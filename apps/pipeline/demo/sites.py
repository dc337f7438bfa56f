"""Imaginary sites. Each function makes the record for one item, as a scraper would see it that day.

`item` is seeded by the item alone, and gives what stays the same from run to run. `today` is seeded
by the run, and gives what moves.
"""

from datetime import date, timedelta
from functools import cache
from random import Random
from typing import Any

from apps.pipeline.demo.register import DEFAULT_DATE, register

Record = dict[str, Any]

BRANDS = ["Alder", "Basalt", "Cairn", "Drift", "Ember", "Fjord", "Granite", "Heath"]
GOODS = {
    "Tents": (260, ["dome tent", "tunnel tent", "tarp shelter"]),
    "Shoes": (110, ["trail runner", "hiking boot", "approach shoe"]),
    "Jackets": (150, ["rain shell", "down jacket", "fleece"]),
    "Packs": (90, ["daypack", "trekking pack", "duffel"]),
    "Cooking": (35, ["gas stove", "pot set", "flask"]),
}
QUALITIES = ["Light", "Alpine", "Compact", "All-weather", "Classic", "Pro"]
SELLING_POINTS = [
    "Packs down small.",
    "Made from recycled materials.",
    "Comes with a five-year guarantee.",
    "Tested in wind and heavy rain.",
    "Spare parts are sold separately.",
]
CITIES = ["Leeds", "Bristol", "Glasgow", "Cardiff", "Manchester", "Belfast", "York", "Norwich"]
STREETS = ["Station Road", "Mill Lane", "Church Street", "Park Avenue", "Quay Side", "Kings Way"]
JOBS = ["Data engineer", "Nurse", "Accountant", "Electrician", "Chef", "Product designer"]
TRADES = ["Logistics", "Health", "Foods", "Systems", "Energy"]


def product(number: int, item: Random, today: Random, day: date) -> Record:
    category = item.choice(list(GOODS))
    usual_price, kinds = GOODS[category]
    brand = item.choice(BRANDS)
    discount = 0.8 if today.random() < 0.06 else 1
    reviews = int(item.expovariate(1 / 40))
    return {
        "url": f"https://shop.example.com/p/{10_000 + number}",
        "title": f"{brand} {item.choice(QUALITIES)} {item.choice(kinds)} {item.randint(2, 60)}",
        "brand": brand,
        "category": category,
        "price": round(usual_price * item.uniform(0.5, 1.6) * discount) - 0.01,
        "in_stock": today.random() < 0.88,
        "description": " ".join(item.sample(SELLING_POINTS, 3)) if item.random() < 0.93 else None,
        "reviews": {
            "count": reviews,
            "rating": round(item.triangular(2.5, 5, 4.5), 1) if reviews else None,
        },
    }


def hotel(number: int, item: Random, today: Random, day: date) -> Record:
    stars = item.choice([2, 3, 3, 4, 4, 5])
    city = item.choice(CITIES)
    return {
        "url": f"https://hotels.example.com/h/{500 + number}",
        "name": f"{item.choice(BRANDS)} {item.choice(['Inn', 'Lodge', 'House', 'Suites'])} {city}",
        "stars": stars,
        "address": {"city": city, "street": _street(item)},
        "offers": [
            {"room": room, "price": round(stars * rate * today.uniform(0.85, 1.2))}
            for room, rate in [("Single", 22), ("Double", 31), ("Suite", 58)][: item.randint(1, 3)]
        ],
    }


def station(number: int, item: Random, today: Random, day: date) -> Record:
    petrol = item.gauss(142, 3) + today.gauss(0, 0.6)
    return {
        "station_id": f"ST-{number:04}",
        "brand": item.choice(BRANDS),
        "address": f"{_street(item)}, {item.choice(CITIES)}",
        "petrol": round(petrol, 1),
        "diesel": round(petrol + item.gauss(7, 1), 1) if item.random() < 0.96 else None,
        "open_all_night": item.random() < 0.4,
    }


def job(number: int, item: Random, today: Random, day: date) -> Record:
    return {
        "url": f"https://jobs.example.org/{70_000 + number}",
        "title": item.choice(["", "", "Senior ", "Trainee "]) + item.choice(JOBS),
        "company": f"{item.choice(BRANDS)} {item.choice(TRADES)}",
        "city": item.choice(CITIES),
        "salary": item.randrange(24_000, 78_000, 500) if item.random() < 0.7 else None,
        "remote": item.random() < 0.25,
        "posted": (day - timedelta(days=today.randrange(21))).isoformat(),
    }


def flat(number: int, item: Random, today: Random, day: date) -> Record:
    bedrooms = item.choice([1, 1, 2, 2, 2, 3, 4])
    return {
        "url": f"https://homes.example.org/rent/{3_000 + number}",
        "address": _street(item),
        "city": item.choice(CITIES),
        "bedrooms": bedrooms,
        "rent": round(item.gauss(450 + 320 * bedrooms, 110), -1),
        "floor_area": round(item.gauss(22 + 21 * bedrooms, 5)) if item.random() < 0.8 else None,
        "furnished": item.random() < 0.45,
    }


def _street(item: Random) -> str:
    return f"{item.randint(1, 180)} {item.choice(STREETS)}"


def company(number: int, item: Random, today: Random, day: date) -> Record:
    return dict(_companies()[number])


@cache
def _companies() -> list[Record]:
    companies: list[Record] = [record for _, record in register(1000)]
    # Pairs of firms that nothing joins but a name and the default date.
    for at in range(100, 400, 100):
        shared = {"name": companies[at]["name"], "incorporated": DEFAULT_DATE, "phone": "N/A"}
        for position in (at, at + 1):
            companies[position] |= shared | {"address": "", "postcode": "", "company_number": ""}
    return companies
