# mypy: ignore-errors
"""Prints failing records and metrics, by Soda on DuckDB. Arguments: RUN RULES COLUMNS."""

import json
import os
import sys
from pathlib import Path

# Soda reads this when it is imported.
os.environ["SODA_CORE_TELEMETRY_ENABLED"] = "false"

import duckdb
from soda_core.contracts import verify_contract_locally
from soda_duckdb import DuckDBDataSource


def check_for(rule: dict) -> tuple[str, dict]:
    if rule["rule"] != "custom":
        return {"required": "missing", "uniqueness": "duplicate"}[rule["rule"]], {}
    if "one_of" in rule:
        return "invalid", {"valid_values": rule["one_of"]}
    if "pattern" in rule:
        return "invalid", {"valid_format": {"name": "pattern", "regex": rule["pattern"]}}
    return "invalid", {"valid_min": rule["min"], "valid_max": rule["max"]}


run, rules_file, columns = sys.argv[1:]
checks = {
    rule["field"]: check_for(rule) for rule in json.loads(Path(rules_file).read_text())["rules"]
}
contract = Path(rules_file).with_name("contract.yml")
fields = [{"name": field, "checks": [dict([check])]} for field, check in checks.items()]
contract.write_text(json.dumps({"dataset": "race/main/listings", "columns": fields}))
reader = "read_csv(?, types = ?)" if run.endswith(".csv") else "read_ndjson(?, columns = ?)"
connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
connection.execute(f"CREATE TABLE listings AS FROM {reader}", [run, json.loads(columns)])
session = verify_contract_locally(
    data_sources=[DuckDBDataSource.from_existing_cursor(connection, "race")],
    contract_file_path=str(contract),
)
counts = {}
for result in session.contract_verification_results[0].check_results:
    field = result.check.column_name
    counts[field] = int(result.diagnostic_metric_values[f"{checks[field][0]}_count"])
metrics = {}
for name, kind in json.loads(columns).items():
    filled = f"nullif({name}, '')" if kind == "VARCHAR" else name
    size = f"length({filled})" if kind == "VARCHAR" else f"{name}::DOUBLE"
    metrics[f"{name}_cnt"] = f"count({filled})"
    metrics[f"{name}_dist"] = f"count(DISTINCT {filled})"
    metrics[f"{name}_avg"] = f"avg({size})"
values = connection.execute(f"SELECT {', '.join(metrics.values())} FROM listings").fetchone()
print(json.dumps(counts | dict(zip(metrics, values, strict=True))))
