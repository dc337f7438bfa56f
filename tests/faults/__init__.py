"""The fault test, which runs on demand: `make faults`."""
