"""Seeded product listings of 20 fields, as JSON Lines or CSV.

python -m benchmarks.listings listings.jsonl --records 1000000
"""

import argparse
from pathlib import Path

import duckdb

from scrapeqc.reading.query import literal

_WORDS = (
    "['oak', 'steel', 'linen', 'compact', 'folding', 'garden', 'travel', 'kitchen', 'lamp',"
    " 'kettle', 'shelf', 'jacket', 'basket', 'crème', 'blanket', 'stool', 'clock', 'mirror']"
)
RECORDS_PER_INPUT = 50


def write_listings(target: Path, records: int, *, seed: int = 0, day: int = 0) -> Path:
    """Each day 1% of the products are new, 1% are gone and about 5% are on sale."""
    first = day * (records // 100)
    options = "FORMAT csv" if target.suffix == ".csv" else "FORMAT json"
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(
            f"""CREATE MACRO draw(n, salt, most) AS
                (hash(hash(n * 1000 + salt) // 7 + {seed:d}) % most::UBIGINT)::BIGINT;
            CREATE MACRO word(n, salt) AS {_WORDS}[1 + draw(n, salt, 18)];
            CREATE MACRO words(n, salt) AS
                concat_ws(' ', word(n, salt), word(n, salt + 1), word(n, salt + 2));
            COPY (SELECT
                'P' || (10000000 + n) AS sku,
                'https://shop.example.com/p/' || word(n, 1) || '-' || n AS url,
                'https://shop.example.com/list/' || n // {RECORDS_PER_INPUT} AS input_url,
                words(n, 1) || ' ' || draw(n, 4, 900) AS title,
                'Brand ' || draw(n, 5, 400) AS brand,
                word(n, 6) AS category,
                round((199 + draw(n, 7, 40000)) / 100
                    * if(draw(n, {100 + day:d}, 20) = 0, 0.8, 1), 2) AS price,
                if(draw(n, 8, 4) = 0, (40199 + draw(n, 9, 9000)) / 100, NULL) AS list_price,
                'EUR' AS currency,
                draw(n, 10, 10) > 0 AS in_stock,
                draw(n, 11, 250) AS quantity,
                if(draw(n, 12, 5) > 0, (10 + draw(n, 13, 41)) / 10, NULL) AS rating,
                draw(n, 14, 60) * draw(n, 15, 60) AS reviews,
                ['S', 'M', 'L', 'XL'][1 + draw(n, 16, 4)] AS size,
                4000000000000 + draw(n, 17, 999999999999) AS ean,
                'Seller ' || draw(n, 18, 5000) AS seller,
                DATE '2020-01-01' + draw(n, 19, 2000)::INTEGER AS released,
                'https://img.example.com/' || hex(hash(n)) || '.jpg' AS image_url,
                if(draw(n, 20, 10) > 0, concat_ws(', ', words(n, 21), words(n, 24), words(n, 27),
                    words(n, 30)) || '.', NULL) AS description,
                TIMESTAMP '2026-01-01' + to_days({day:d}) + to_seconds(n // 100) AS scraped_at
                FROM range({first:d}, {first + records:d}) products(n)
            ) TO {literal(str(target))} ({options})"""
        )
    return target


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="ends in .jsonl or .csv")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--day", type=int, default=0)
    write_listings(**vars(parser.parse_args()))
