"""Measures a run once, into a profile."""
