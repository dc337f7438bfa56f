"""The keys that the scan would give to values which did not come from a run."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scrapeqc.disk import scratch_folder
from scrapeqc.reading.cells import csv_cell
from scrapeqc.reading.database import connect
from scrapeqc.reading.query import Query, file_literal


def keys_of_texts(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Two lines: each text's key as text, and its key if it were read as a CSV cell."""
    with scratch_folder() as scratch, connect(scratch) as connection:
        path = scratch / "texts"
        lines = (json.dumps(text, ensure_ascii=False) + "\n" for text in texts)
        path.write_text("".join(lines), encoding="utf-8", errors="replace")
        query = Query(f"read_ndjson_objects({file_literal(path)}, hive_partitioning = false)")
        raw = query.define("json_extract_string(json, '$')")
        cells = [
            csv_cell(query, raw, only_text=flag, numeric="false") for flag in ("true", "false")
        ]
        keys = connection.execute(query.select([cell.key for cell in cells])).fetchall()
    return np.array(keys, np.uint64).reshape(-1, 2).T
