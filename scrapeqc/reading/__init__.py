"""Turns the files of a run into tables that DuckDB can scan."""
