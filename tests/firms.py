"""A small generated register, and a resolution of it for tests that are not about matching."""

import random

from django_scopes import scope

from apps.entities.models import RunResolution
from scrapeqc.entities.model import Default, Group, Reason, Resolution, Split


def firms(count=120, repeats=3):
    """The last few repeat the first few under another id. Every third has no real phone."""
    noise = random.Random(0)

    def word():
        return "".join(noise.choice("bcdfgklmnprstv") + noise.choice("aeiou") for _ in range(4))

    records = [
        {
            "id": f"F{n:04}",
            "name": f"{word()} {word()} Ltd".title(),
            "street": f"{noise.randrange(1, 200)} {word()} road".title(),
            "phone": "N/A" if n % 3 == 2 else f"020 {noise.randrange(10**7, 10**8)}",
        }
        for n in range(count)
    ]
    again = [{**r, "id": f"G{n:04}", "name": r["name"].upper()} for n, r in enumerate(records)]
    return records + again[:repeats]


def group(records, rows):
    return Group(
        size=len(rows),
        rows=rows,
        labels=[records[row]["id"] for row in rows],
        records=[records[row] for row in rows],
        score=0.9,
        reasons=[Reason("name", 1), Reason("street", 1)],
        why="They share name and street.",
    )


def store_resolution(run, records, count=120):
    """For `firms(count, repeats)`."""
    repeats = range(len(records) - count)
    chart = [("N/A", 40), ("020 12345678", 2), ("020 87654321", 1)]
    resolution = Resolution(
        entities=[n + 1 for n in [*range(count), *repeats]],
        groups=[group(records, [n, count + n]) for n in repeats],
        group_count=len(repeats),
        possible=[group(records, [4, 6, 7])],
        possible_count=1,
        defaults=[
            Default(
                field="phone",
                value="N/A",
                kind="placeholder",
                count=41,
                entity_count=40,
                critical=27.5,
                reason="It is not shaped like the other values.",
                chart=chart,
            )
        ],
        splits=[Split([group(records, [5]), group(records, [8])], [("phone", "N/A")])],
    )
    with scope(organization=run.organization):
        RunResolution.objects.create(
            organization=run.organization, robot=run.robot, run=run, content=resolution.to_json()
        )
    return resolution
