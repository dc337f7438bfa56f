import csv

import pytest

from scrapeqc.entities.columns import load_columns
from scrapeqc.reading.sources import open_run


@pytest.fixture
def load(tmp_path):
    def load(**fields):
        path = tmp_path / "records.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([fields, *zip(*fields.values(), strict=True)])
        with open_run(path) as run:
            return load_columns(run.tables[0])[1]

    return load
