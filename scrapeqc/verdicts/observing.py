"""Turns a profile, beside the memory of the runs before it, into the value of every metric."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from scrapeqc.profiling.model import FieldProfile, Profile, TableProfile
from scrapeqc.verdicts.memory import FieldMemory, Memory, categories_of
from scrapeqc.verdicts.novelty import Share, novelties
from scrapeqc.verdicts.pairs import Pair, pair_up

Identities = Mapping[str, list[str]]

_FEWEST_FOR = {"p10": 100, "median": 15, "p90": 100}
_FEWEST_FOR_CATEGORIES, _FEWEST_FOR_SPREAD = 30, 50


class Observation(msgspec.Struct, gc=False):
    signal: str
    field: str | None
    table: str | None
    value: float
    # How many records or values it rests on.
    count: int
    # The value or trait that it is about.
    subject: str = ""
    # The standard deviation of single values, and a range that the next value may always be in.
    spread: float = 0.0
    leeway: tuple[float, float] | None = None


Observations = dict[str, Observation]


class Comparison(NamedTuple):
    """What a pair shows. It is small, and does not depend on any other run."""

    shares: list[Share]
    rewritten: dict[str, float]
    changes: Observations


def observe(
    profile: Profile, memory: Memory, comparisons: Mapping[str | None, Comparison]
) -> Observations:
    found: Observations = {}
    for size in ("duration", "emits", "rows", "row_size"):
        if (value := getattr(profile, size)) is not None:
            found[size] = Observation(size, None, None, value, profile.rows)
    tables = {table.name: table for table in profile.tables}
    for name in dict.fromkeys([*tables, *(table.name for table in memory.tables)]):
        rows = tables[name].rows if name in tables else 0
        if name is not None:
            found[f"{name}/rows"] = Observation("rows", None, name, rows, rows)
        if rows:
            of_pair = comparisons[name].shares if name in comparisons else []
            shares = [*_of_table(tables[name], profile, memory), *of_pair]
            for signal, share, count, subject in shares:
                metric = signal if name is None else f"{name}/{signal}"
                found[metric] = Observation(signal, None, name, 100 * share, count, subject)
    for name in dict.fromkeys([*profile.fields, *memory.fields]):
        known = memory.fields.get(name)
        field = profile.fields.get(name) or FieldProfile(
            0, 0, {}, table=memory.fields[name].last.table
        )
        if (table := tables.get(field.table)) is None:
            continue
        found |= _levels(name, field, known, table.rows)
        if known and known.last.sampled and field.sampled:
            compared = comparisons.get(field.table)
            rewritten = compared.rewritten.get(name, 1) if compared else 1
            if not compared and memory.hashed_otherwise(table):
                rewritten = 0  # or new records' values would break bounds learned without them
            for signal, share, count, subject in novelties(name, field, known, table, rewritten):
                seen = Observation(signal, name, field.table, 100 * share, count, subject)
                found[f"{name}:{signal}"] = seen
    for compared in comparisons.values():
        found |= compared.changes
    return found


def compare(pair: Pair, table: str | None, profile: Profile) -> Comparison:
    return Comparison(list(_turnover(pair)), pair.rewritten, _changes(pair, table, profile))


def successions(
    profile: Profile, memory: Memory, identities: Identities
) -> Iterator[tuple[TableProfile, TableProfile, list[str]]]:
    """Each table after its last good version, with the fields that match their records."""
    for table in profile.tables:
        if before := memory.table(table.name):
            yield before, table, identities.get(table.name or "", [])


def pairs_of(profile: Profile, memory: Memory, identities: Identities) -> dict[str | None, Pair]:
    """For the tables whose records can be matched."""
    return {
        table.name: pair
        for before, table, identity in successions(profile, memory, identities)
        if (pair := pair_up(before.sample, table.sample, identity))
    }


def _levels(name: str, field: FieldProfile, known: FieldMemory | None, rows: int) -> Observations:
    def seen(signal: str, value: float, count: int, subject: str = "") -> Observation:
        return Observation(signal, name, field.table, value, count, subject, field.spread)

    found = {
        f"{name}_cnt": seen("cnt", field.filled, rows),
        f"{name}_dist": seen("dist", field.distinct, field.values, field.type or ""),
    }
    if field.average is None:
        return found
    signal = {"number": "mean", "boolean": "true"}.get(field.type or "", "length")
    found[f"{name}_avg"] = seen(signal, field.average, field.types[field.type or ""])
    for signal, at in (("p10", 1), ("median", 3), ("p90", 5)):
        if (
            field.quantiles
            and field.sampled >= _FEWEST_FOR[signal]
            and (at == 3 or field.type == "number")
        ):
            # Few distinct values make a quantile leap, so it may go as far as its neighbours.
            low, value, high = field.quantiles[at - 1 : at + 2]
            quantile = seen(signal, value, field.sampled, field.type or "")
            found[f"{name}:{signal}"] = msgspec.structs.replace(quantile, leeway=(low, high))
    is_varied = field.type == "number" and min(field.distinct, field.sampled) >= _FEWEST_FOR_SPREAD
    if is_varied and field.quantiles and field.quantiles[2] < field.quantiles[4]:
        spread = min(field.quantiles[4] - field.quantiles[2], 1e300)
        found[f"{name}:spread"] = seen("spread", spread, field.sampled)
    if field.sampled >= _FEWEST_FOR_CATEGORIES and field.type != "boolean":
        top, count = next(iter(field.common.items()))
        found[f"{name}:top_share"] = seen(
            "top_share", 100 * count / field.sampled, field.sampled, top
        )
        for label in dict.fromkeys(
            categories_of(field) + (categories_of(known.last) if known else [])
        ):
            share = 100 * field.common.get(label, 0) / field.sampled
            found[f"{name}:share({label})"] = seen("category", share, field.sampled, label)
    return found


def _of_table(table: TableProfile, profile: Profile, memory: Memory) -> Iterator[Share]:
    yield "repeated_records", table.repeated / table.rows, table.rows, ""
    if memory.table(table.name):
        own = ((n, field) for n, field in profile.fields.items() if field.table == table.name)
        new = {name: field.filled for name, field in own if name not in memory.fields}
        yield "new_fields", max(new.values(), default=0) / table.rows, table.rows, ""


def _turnover(pair: Pair) -> Iterator[Share]:
    before, after = len(pair.gone), len(pair.arrived)
    yield "records_gone", int(pair.gone.sum()) / before, before, ""
    yield "records_gone_together", pair.longest_stretch_gone / before, before, ""
    if after:
        yield "records_new", int(pair.arrived.sum()) / after, after, ""


def _changes(pair: Pair, table: str | None, profile: Profile) -> Observations:
    if not pair.has_matches:
        return {}
    matched = len(pair.new)
    shares = {signal: 100 * mask.mean(axis=1) for signal, mask in pair.events.items()}
    if not pair.after.choices:
        shares["out_of_step"] = 100 * pair.out_of_step
    listed = {signal: values.tolist() for signal, values in shares.items()}
    found = {}
    for line, name in enumerate(pair.fields):
        if name in pair.identity:
            continue
        is_number = profile.fields[name].type == "number"
        for signal, values in listed.items():
            if signal not in (("shortened",) if is_number else ("rose", "fell", "jumped", "leapt")):
                found[f"{name}:{signal}"] = Observation(signal, name, table, values[line], matched)
        ratios = pair.ratios[line]
        if is_number and len(ratios := np.sort(ratios[~np.isnan(ratios)])) >= 0.5 * matched:
            drift = 100 * float(ratios[len(ratios) // 2])
            found[f"{name}:drift"] = Observation("drift", name, table, drift, len(ratios))
    return found
