"""ScrapeQC's engine: measures a scraper's runs, learns the good ones, and judges the next.

Names are imported on first use, so that importing the package loads neither DuckDB nor numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapeqc.drill.running import Attempt, Drill, fire_drill
    from scrapeqc.errors import InputError
    from scrapeqc.profiling.measure import profile
    from scrapeqc.profiling.model import Profile
    from scrapeqc.verdicts.backtest import Replay, backtest
    from scrapeqc.verdicts.judging import judge
    from scrapeqc.verdicts.results import Check, Example, Finding, Verdict
    from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Bound, Edit, Suspect, Thresholds
    from scrapeqc.verdicts.training import train
    from scrapeqc.wording import format_number

_MODULES = {
    "drill.running": ["Attempt", "Drill", "fire_drill"],
    "errors": ["InputError"],
    "profiling.measure": ["profile"],
    "profiling.model": ["Profile"],
    "verdicts.backtest": ["Replay", "backtest"],
    "verdicts.judging": ["judge"],
    "verdicts.results": ["Check", "Example", "Finding", "Verdict"],
    "verdicts.thresholds": ["TRAINING_RUNS", "Bound", "Edit", "Suspect", "Thresholds"],
    "verdicts.training": ["train"],
    "wording": ["format_number"],
}

__all__ = [
    "TRAINING_RUNS",
    "Attempt",
    "Bound",
    "Check",
    "Drill",
    "Edit",
    "Example",
    "Finding",
    "InputError",
    "Profile",
    "Replay",
    "Suspect",
    "Thresholds",
    "Verdict",
    "backtest",
    "fire_drill",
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
