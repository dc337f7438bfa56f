"""The fire drill: breaks copies of a good run, to see what the thresholds would catch."""
