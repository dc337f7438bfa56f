"""Writes runs for the engine's tests."""

import csv
import json
import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 6, tzinfo=UTC)
WORDS = "amber birch cedar delta ember fjord grove heath inlet juniper kestrel larch".split()  # noqa: SIM905


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write_csv(path, records, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for r in records for key in r}), **dialect)
        writer.writeheader()
        writer.writerows(records)
    return path


def day(number):
    return START + timedelta(days=number)


def shop(number, rows=300):
    """A shop's catalogue on one day: three products come and go, and a few prices move."""
    today = random.Random(number)
    records = []
    for sku in range(3 * number, 3 * number + rows):
        fixed = random.Random(-sku - 1)
        price = fixed.uniform(5, 200) * (today.uniform(0.9, 1.1) if today.random() < 0.03 else 1)
        records.append(
            {
                "url": f"https://shop.example.com/p/{1000 + sku}",
                "title": " ".join(fixed.choices(WORDS, k=fixed.randint(2, 4))).title(),
                "brand": f"{fixed.choice(WORDS).title()} & Sons",
                "category": fixed.choice(WORDS),
                "price": round(price, 2),
                "in_stock": today.random() < 0.9,
                "note": "Last few" if fixed.random() < 0.3 else None,
            }
        )
    return records
