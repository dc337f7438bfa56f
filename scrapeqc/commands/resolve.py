"""Find a table's duplicates and default values."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import scrapeqc
from scrapeqc.commands.options import add_json, add_records_at, output_format, tables_of
from scrapeqc.wording import counted, printable

if TYPE_CHECKING:
    from scrapeqc.entities.model import Resolution

SHOWN_GROUPS, SHOWN_RECORDS, SHOWN_DEFAULTS = 5, 4, 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one run; NAME=FILE names a table")
    parser.add_argument(
        "--output",
        type=Path,
        help="write the records with an entity_id; ends in .jsonl, .csv, .xlsx or .parquet",
    )
    parser.add_argument(
        "--one-per-entity", action="store_true", help="write only each entity's fullest record"
    )
    parser.add_argument(
        "--fields",
        action="extend",
        type=lambda names: [name.strip() for name in names.split(",") if name.strip()],
        metavar="A,B",
        help="match on these fields alone (default: worked out from the data)",
    )
    parser.add_argument("--entity", metavar="FIELD", help="a field that already holds the entity")
    parser.add_argument(
        "--normalize-by", metavar="FIELD", help="count values once per value of this field too"
    )
    parser.add_argument("--table", help="the table to resolve (default: the largest)")
    add_records_at(parser)
    add_json(parser)


def run(options: Namespace) -> int:
    source, output = tables_of(options.files), options.output
    if options.one_per_entity and not output:
        raise scrapeqc.InputError("--one-per-entity needs --output, the file to write")
    format = output_format(output, source) if output else ""
    resolution = scrapeqc.resolve(
        source,
        fields=options.fields,
        entity=options.entity,
        normalize_by=options.normalize_by,
        table=options.table,
        records_at=options.records_at,
    )
    if output:
        scrapeqc.export_entities(
            source,
            resolution,
            output,
            format,
            one_per_entity=options.one_per_entity,
            records_at=options.records_at,
        )
    if options.json:
        counts = {"records": resolution.records, "entity_count": resolution.entity_count}
        print(json.dumps(counts | resolution.to_dict()))
    else:
        _describe(resolution)
        if output:
            print(f"\nWrote {output}")
    return 0


def _describe(resolution: "Resolution") -> None:
    entities = f"{resolution.entity_count:,} entit{'y' if resolution.entity_count == 1 else 'ies'}"
    print(f"{counted(resolution.records, 'record')}, {entities}")
    for note in resolution.notes:
        print(f"Note: {printable(note, 500)}")
    for tier, groups, count in (
        ("Sure", resolution.groups, resolution.group_count),
        ("Possible", resolution.possible, resolution.possible_count),
    ):
        print(f"\n{tier} duplicates: {counted(count, 'group')}")
        for group in groups[:SHOWN_GROUPS]:
            print(f"  {counted(group.size, 'record')}. {printable(group.why)}")
            for row, record in zip(group.rows[:SHOWN_RECORDS], group.records, strict=False):
                print(f"    record {row + 1}: {printable(' | '.join(record.values()), 140)}")
        _mention_rest(count - SHOWN_GROUPS)
    print(f"\nDefault values: {len(resolution.defaults):,}")
    for default in resolution.defaults[:SHOWN_DEFAULTS]:
        what = f"{printable(default.field)} = {printable(default.value, 60)}"
        counts = f"{counted(default.count, 'record')}, {default.entity_count:,} by entity"
        print(f"  {default.kind:13}{what} ({counts})")
    _mention_rest(len(resolution.defaults) - SHOWN_DEFAULTS)
    if resolution.splits:
        print(f"Entities that came apart without them: {len(resolution.splits):,}")


def _mention_rest(count: int) -> None:
    if count > 0:
        print(f"  and {count:,} more; see --json")
