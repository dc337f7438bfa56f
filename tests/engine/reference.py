"""The metrics in plain Python, straight from their definitions, to hold the scan against."""

import json
import math
import re
from collections import defaultdict
from fractions import Fraction

TYPES = ["number", "boolean", "text", "array", "object"]


def type_of(value):
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str):
        return "text" if value.strip() else None
    return ("array" if isinstance(value, list) else "object") if value else None


def identity(value):
    if isinstance(value, dict):
        return frozenset((key, identity(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    return isinstance(value, bool), value


def spelled(value):
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def name_of(key):
    needs_quotes = not key or re.search(r'[./\["\x00-\x1f]', key)
    return json.dumps(key, ensure_ascii=False) if needs_quotes else key


def walk(record, prefix=""):
    """Each value with its field, and whether it has fields inside it."""
    for key, value in record.items():
        name = prefix + name_of(key)
        inner = []
        if isinstance(value, dict):
            inner = list(walk(value, f"{name}."))
        elif isinstance(value, list):
            objects = (element for element in value if isinstance(element, dict))
            inner = [found for element in objects for found in walk(element, f"{name}[].")]
        yield name, value, bool(inner)
        yield from inner


def reference_metrics(records):
    values, rows, size = defaultdict(list), defaultdict(set), 0
    for row, record in enumerate(records):
        for name, value, opened in walk(record):
            filled = values[name]
            if type_of(value):
                filled.append(value)
                rows[name].add(row)
                size += 0 if opened else len(spelled(value).encode())
    metrics = {"rows": len(records)}
    if records:
        metrics["row_size"] = size / len(records)
    for name, filled in values.items():
        metrics[f"{name}_cnt"] = len(rows[name])
        metrics[f"{name}_dist"] = len(set(map(identity, filled)))
        if filled:
            kind = max(TYPES, key=[type_of(value) for value in filled].count)
            own = [value for value in filled if type_of(value) == kind]
            sizes = own if kind in ("number", "boolean") else [len(spelled(v)) for v in own]
            metrics[f"{name}_avg"] = float(sum(map(Fraction, sizes)) / len(sizes))
    return metrics
