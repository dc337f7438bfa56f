"""Explains failed metrics as a few findings, the likeliest cause first."""
