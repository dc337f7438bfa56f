"""Each field's default values, with their kinds and counts."""

from collections.abc import Mapping, Sequence

import numpy as np

from scrapeqc.entities.columns import Column
from scrapeqc.entities.defaults.counting import Counts, Integers, count_values
from scrapeqc.entities.defaults.placeholders import find_placeholders
from scrapeqc.entities.model import Default, DefaultKind, Review

# Where nearly all values are unique, two or three holders are likelier duplicates than a crowd.
FEWEST_FOR_COMMON = 5
MOST_COMMON_VALUES = 25
CHART_VALUES = 15


def find_defaults(
    columns: Sequence[Column],
    entities: Integers,
    *,
    normalize_by: Column | None = None,
    sigmas: float = 6.0,
    kinds: Mapping[str, Mapping[str, Review]] | None = None,
) -> list[Default]:
    """Placeholders come first. Within a kind, by field, and then the commonest first."""
    entities = np.asarray(entities, np.int64)
    found: list[Default] = []
    for column in columns:
        if column.values:
            counts = count_values(column, entities, normalize_by)
            placeholders = find_placeholders(column, counts.by_entity, columns)
            found += _of_field(
                column, counts, placeholders, sigmas, (kinds or {}).get(column.name, {})
            )
    return sorted(found, key=lambda default: default.kind != "placeholder")


def _of_field(
    column: Column,
    counts: Counts,
    placeholders: dict[int, str],
    sigmas: float,
    reviews: Mapping[str, Review],
) -> list[Default]:
    critical = float(counts.normalized.mean() + sigmas * counts.normalized.std())
    commonest = np.argsort(-counts.normalized, kind="stable")
    chart = [
        (column.values[code], int(counts.normalized[code])) for code in commonest[:CHART_VALUES]
    ]
    findings: dict[int, tuple[DefaultKind, str]] = {}
    for code in commonest[:MOST_COMMON_VALUES].tolist():
        if counts.normalized[code] > critical and counts.by_entity[code] >= FEWEST_FOR_COMMON:
            findings[code] = (
                "common",
                f"It is more than {sigmas:g} standard deviations commoner than the mean.",
            )
    findings |= {code: ("placeholder", reason) for code, reason in placeholders.items()}
    for code in column.values.positions(reviews):
        review = reviews[column.values[code]]
        if review == "dismissed":
            findings.pop(code, None)
        elif code not in findings or findings[code][0] != review:
            findings[code] = review, f"A person set its kind to {review}."
    return [
        Default(
            field=column.name,
            value=column.values[code],
            kind=kind,
            count=int(counts.by_record[code]),
            entity_count=int(counts.by_entity[code]),
            critical=critical,
            reason=reason,
            chart=chart,
            reviewed=column.values[code] in reviews,
        )
        for code, (kind, reason) in sorted(
            findings.items(), key=lambda item: (-counts.by_entity[item[0]], item[0])
        )
    ]
