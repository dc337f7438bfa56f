# mypy: ignore-errors
"""Splink, set up by someone who knows the register. `entities.py` runs this in its own environment.

It is told the default values, the legal suffixes and the formation agent's postcode.
"""

import json
import sys
import time
from pathlib import Path

import duckdb
import splink
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

CLEANED = r"""
    CREATE TABLE firms AS SELECT row_number() OVER () AS unique_id, company_number, city, status,
        trim(regexp_replace(lower(name), ' (ltd\.?|limited|p\.?l\.?c\.?|& co|and company)$', ''))
            AS name,
        CASE WHEN postcode IS DISTINCT FROM 'EC1V 2NX' THEN lower(address) END AS address,
        nullif(postcode, 'EC1V 2NX') AS postcode,
        nullif(incorporated, '01/01/1900') AS incorporated, nullif(phone, 'N/A') AS phone
    FROM read_csv(?, all_varchar = true)"""


def main(source: str, target: str) -> None:
    start = time.perf_counter()
    connection = duckdb.connect()
    connection.execute(CLEANED, [source])
    settings = SettingsCreator(
        link_type="dedupe_only",
        blocking_rules_to_generate_predictions=[
            *map(block_on, ["company_number", "phone", "postcode", "name"]),
            block_on("incorporated", "city"),
            block_on("address", "city"),
        ],
        comparisons=[
            compare.JaroWinklerAtThresholds("name").configure(term_frequency_adjustments=True),
            compare.LevenshteinAtThresholds("address", [2, 5]),
            compare.ExactMatch("city").configure(term_frequency_adjustments=True),
            *map(compare.ExactMatch, ["company_number", "postcode", "incorporated", "phone"]),
        ],
    )
    firms = DuckDBAPI(connection).register("firms")
    linker = Linker(firms, settings, log_level="ERROR")
    sure = [block_on("company_number"), block_on("phone")]
    linker.training.estimate_probability_two_random_records_match(sure, recall=0.85)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for rule in (block_on("postcode"), block_on("name")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    seconds = time.perf_counter() - start
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
    query = f"SELECT cluster_id FROM {clusters.physical_name} ORDER BY unique_id"
    entities = [entity for (entity,) in connection.execute(query).fetchall()]
    result = {"version": splink.__version__, "seconds": seconds, "entities": entities}
    Path(target).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
