"""What the demo holds. To show something new, add to this, and a step to `loading`."""

from dataclasses import dataclass
from typing import Any

from apps.pipeline.demo import faults, sites
from apps.pipeline.demo.history import Scraper

STAFF = "staff@example.com"
SHOP_RULES: list[dict[str, Any]] = [
    {"rule": "uniqueness", "field": "url"},
    {"rule": "required", "field": "price"},
    {"rule": "fill_rate", "field": "description", "threshold": 85},
    {"rule": "custom", "field": "price", "min": 1, "max": 2000},
    {"rule": "stability", "field": "price", "max_change": "50%", "threshold": 98},
    {"rule": "size_change", "threshold": 10},
]


@dataclass(frozen=True, kw_only=True)
class Tenant:
    slug: str
    name: str
    members: dict[str, str]  # email by role
    scrapers: list[Scraper]


TENANTS = [
    Tenant(
        slug="price-watch",
        name="Price Watch",
        members={
            "admin": "admin@example.com",
            "developer": "developer@example.com",
            "customer": "customer@example.com",
            "viewer": "viewer@example.com",
        },
        scrapers=[
            Scraper(
                slug="outdoor-shop",
                name="Outdoor shop products",
                site=sites.product,
                size=600,
                growth=0.004,
                past_runs=14,
                new_runs=7,
                faults={
                    4: faults.scaled("price", 100),
                    0: faults.emptied("price", where="category", equals="Shoes"),
                },
                reaction="drill",
                rules=SHOP_RULES,
            ),
            # The site now gives its prices in cents, which is a real change.
            Scraper(
                slug="camping-shop",
                name="Camping shop products",
                site=sites.product,
                size=200,
                past_runs=10,
                new_runs=1,
                faults={0: faults.scaled("price", 100)},
                reaction="accept",
                rules=SHOP_RULES,
                outcome="sent",
                explanation="The site now gives its prices in cents, and we pass them on as given.",
            ),
            Scraper(
                slug="fuel-prices",
                name="Fuel prices",
                site=sites.station,
                size=400,
                suffix="csv",
                identity=("station_id",),
                turnover=0,
                past_runs=10,
                new_runs=5,
                faults={3: faults.stopped_at(0.55), 9: faults.stopped_at(0.3)},
                overlooked=True,
                rules=[
                    {"rule": "uniqueness", "field": "station_id"},
                    {"rule": "fill_rate", "field": "diesel", "threshold": 99},
                    {"rule": "min_records", "threshold": 350},
                ],
                outcome="rejected",
                explanation="Some stations show no diesel price on the list page.",
                reason="Each station's own page has the price. Please take it from there.",
            ),
            Scraper(
                slug="hotel-rates",
                name="Hotel rates",
                site=sites.hotel,
                size=250,
                suffix="json",
                past_runs=10,
                new_runs=4,
                faults={2: faults.vanished("offers"), 0: faults.blocked},
                rules=[
                    {"rule": "required", "field": "name"},
                    {"rule": "type", "field": "url", "type": "url"},
                ],
                outcome="withdrawn",
                reason="These rates were scraped for the wrong night.",
            ),
            # It has duplicates, a formation agent and default dates, for the visitor to review.
            Scraper(
                slug="company-register",
                name="Company register",
                site=sites.company,
                size=900,
                suffix="csv",
                identity=(),
                past_runs=6,
                new_runs=1,
                rules=[
                    {"rule": "duplicates", "threshold": 99},
                    {"rule": "fill_rate", "field": "incorporated", "threshold": 95},
                ],
            ),
            # Left for the visitor to train.
            Scraper(
                slug="outlet-store",
                name="Outlet store products",
                site=sites.product,
                size=200,
                past_runs=7,
                trained=False,
                faults={3: faults.stopped_at(0.2)},
            ),
        ],
    ),
    Tenant(
        slug="city-research",
        name="City Research",
        # One developer works for both organizations; nobody else sees both.
        members={
            "admin": "admin@example.org",
            "developer": "developer@example.com",
            "customer": "customer@example.org",
        },
        scrapers=[
            Scraper(
                slug="job-board",
                name="Job board",
                site=sites.job,
                size=500,
                turnover=25,
                past_runs=10,
                new_runs=4,
                faults={0: faults.first_page_repeated},
                reaction="snooze",
            ),
            Scraper(
                slug="flats-to-rent",
                name="Flats to rent",
                site=sites.flat,
                size=350,
                suffix="csv",
                turnover=12,
                past_runs=10,
                new_runs=4,
                faults={2: faults.stuck("address", "Sign in to see the address")},
                rules=[
                    {"rule": "required", "field": "rent"},
                    {"rule": "fill_rate", "field": "floor_area", "threshold": 90},
                ],
                outcome="approved",
                explanation="About one landlord in five gives no floor area.",
            ),
        ],
    ),
]
