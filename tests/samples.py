"""Small generated runs of an imaginary shop."""

import json
import random

from django.core.files.uploadedfile import SimpleUploadedFile

PASSWORD = "correct horse battery"


def products(count=200, seed=0, without=()):
    """A good run's records, or a broken one's if some fields are left out."""
    noise = random.Random(seed)
    records = [
        {
            "url": f"https://shop.example.com/p/{number}",
            "title": f"Product {number}",
            "price": round(10 + number % 40 + noise.random(), 2),
            "in_stock": number % 5 > 0,
        }
        for number in range(count + noise.randrange(3))
    ]
    return [{k: v for k, v in record.items() if k not in without} for record in records]


def jsonl(records, name="run.jsonl"):
    return SimpleUploadedFile(name, "".join(json.dumps(r) + "\n" for r in records).encode())
