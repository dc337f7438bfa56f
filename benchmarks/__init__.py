"""Benchmarks. Run them from a checkout: `python -m benchmarks.accuracy`."""
