"""The demo: generated scrapers whose runs go through the real pipeline."""
