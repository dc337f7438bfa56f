"""ScrapeQC's engine: measures a scraper's runs, learns the good ones, and judges the next.

Names are imported on first use, so that importing the package loads neither DuckDB nor numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapeqc.errors import InputError
    from scrapeqc.profiling.measure import profile
    from scrapeqc.profiling.model import Profile
    from scrapeqc.verdicts.judging import judge
    from scrapeqc.verdicts.results import Check, Finding, Verdict
    from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Bound, Edit, Thresholds
    from scrapeqc.verdicts.training import train
    from scrapeqc.wording import format_number

_MODULES = {
    "errors": ["InputError"],
    "profiling.measure": ["profile"],
    "profiling.model": ["Profile"],
    "verdicts.judging": ["judge"],
    "verdicts.results": ["Check", "Finding", "Verdict"],
    "verdicts.thresholds": ["TRAINING_RUNS", "Bound", "Edit", "Thresholds"],
    "verdicts.training": ["train"],
    "wording": ["format_number"],
}

__all__ = [
    "TRAINING_RUNS",
    "Bound",
    "Check",
    "Edit",
    "Finding",
    "InputError",
    "Profile",
    "Thresholds",
    "Verdict",
    "format_number",
    "judge",
    "profile",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"scrapeqc.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'scrapeqc' has no attribute {name!r}")
