"""Writes a run's records as JSON Lines, CSV, xlsx or Parquet."""
