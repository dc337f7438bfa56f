"""Finds the records that stand for the same thing, and values that stand for nothing."""
