"""The features, and how the command line offers them. Paths are within one size's folder."""

FORMATS = ["jsonl", "csv", "json", "jsonl.gz", "zip", "xlsx", "parquet"]
READS = {
    **{f"read-{format}": f"run.{format}" for format in FORMATS},
    **{f"read-{shape}": f"{shape}.jsonl" for shape in ("wide", "nested", "long-texts", "late-key")},
    **{f"read-{form}-csv": f"{form}.csv" for form in ("titled", "decimal-comma")},
}
EXPORTS = {
    f"export-{source}-to-{target}": (f"run.{source}", target)
    for source in ("jsonl", "csv")
    for target in ("jsonl", "csv", "xlsx", "parquet")
}
_RULES: list[dict[str, object]] = [
    {"rule": "uniqueness", "field": "url"},
    {"rule": "fill_rate", "field": "description", "threshold": 85},
    {"rule": "required", "field": "title"},
    {"rule": "type", "field": "released", "type": "date"},
    {"rule": "custom", "field": "sku", "pattern": "P[0-9]+"},
    {"rule": "stability", "field": "price", "max_change": "50%", "threshold": 98},
    {"rule": "min_records", "threshold": 10},
    {"rule": "records_per_input", "field": "input_url"},
    {"rule": "size_change", "threshold": 10},
    {"rule": "completeness"},
    {"rule": "duplicates", "fields": ["title", "ean"], "threshold": 50},
]
RULES = {f"rule-{rule['rule']}": {"identity": ["url"], "rules": [rule]} for rule in _RULES}
GOOD_RUNS = [f"day-{day}.jsonl" for day in range(3)]
RUN, PREVIOUS = "run.jsonl", GOOD_RUNS[-1]
# These start a portal of their own, and print their own figures.
SCRIPTS = ["upload", "emits"]
_OTHERS = ["read-frame", "train", "judge", "backtest", "drill", "diff", "entities"]
FEATURES = [*READS, *_OTHERS, *RULES, *EXPORTS, *SCRIPTS]

COMMANDS = {
    **{name: ["check", file] for name, file in READS.items()},
    "train": ["train", *GOOD_RUNS, "--output", "trained.json"],
    "judge": ["check", RUN, "--thresholds", "thresholds.json"],
    "drill": ["drill", RUN, "--thresholds", "thresholds.json"],
    "entities": ["resolve", RUN],
    **{name: ["check", RUN, "--rules", f"{name}.json", "--previous", PREVIOUS] for name in RULES},
    **{name: ["export", file, "--output", f"out.{to}"] for name, (file, to) in EXPORTS.items()},
}
