"""Default values: those that stand for missing data, and those too common to link on."""
