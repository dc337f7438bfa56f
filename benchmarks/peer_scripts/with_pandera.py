# mypy: ignore-errors
"""Prints failing records and metrics, by Pandera on Polars. Arguments: RUN RULES COLUMNS."""

import json
import sys
from pathlib import Path

import pandera.polars as pandera
import polars

TYPES = {
    "VARCHAR": polars.String,
    "DOUBLE": polars.Float64,
    "BIGINT": polars.Int64,
    "BOOLEAN": polars.Boolean,
}


def column_for(rule: dict) -> pandera.Column:
    if rule["rule"] == "required":
        return pandera.Column(nullable=False)
    if rule["rule"] == "uniqueness":
        # `unique=True` would also count the first of each value.
        check = pandera.Check(
            lambda data: data.lazyframe.select(polars.col(data.key).is_first_distinct())
        )
    elif "one_of" in rule:
        check = pandera.Check.isin(rule["one_of"])
    elif "pattern" in rule:
        check = pandera.Check.str_matches(rule["pattern"])
    else:
        check = pandera.Check.in_range(rule["min"], rule["max"])
    return pandera.Column(checks=check, nullable=True)


run, rules_file, columns = sys.argv[1:]
rules = json.loads(Path(rules_file).read_text())["rules"]
types = {name: TYPES[kind] for name, kind in json.loads(columns).items()}
if run.endswith(".csv"):
    frame = polars.read_csv(run, schema_overrides=types)
else:
    frame = polars.read_ndjson(run, schema=types)
schema = pandera.DataFrameSchema({rule["field"]: column_for(rule) for rule in rules})
counts = dict.fromkeys(schema.columns, 0)
try:
    schema.validate(frame, lazy=True)
except pandera.errors.SchemaErrors as errors:
    counts |= dict(errors.failure_cases["column"].value_counts().iter_rows())
metrics = []
for name, kind in types.items():
    values = polars.col(name)
    filled = values.filter(values != "") if kind == polars.String else values.drop_nulls()
    sizes = filled.str.len_chars() if kind == polars.String else filled
    metrics += [
        filled.len().alias(f"{name}_cnt"),
        filled.n_unique().alias(f"{name}_dist"),
        sizes.mean().alias(f"{name}_avg"),
    ]
print(json.dumps(counts | frame.select(metrics).row(0, named=True)))
