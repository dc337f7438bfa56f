"""ScrapeQC's engine: measures a scraper's runs, learns the good ones, and judges the next.

Names are imported on first use, so that importing the package loads neither DuckDB nor numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapeqc.browsing import flatten, records
    from scrapeqc.comparing import Changes, changes
    from scrapeqc.drill.running import Attempt, Drill, fire_drill
    from scrapeqc.errors import InputError
    from scrapeqc.exporting.writing import EXPORT_FORMATS, export
    from scrapeqc.profiling.measure import profile
    from scrapeqc.profiling.model import Profile
    from scrapeqc.rules.suggesting import Suggestion, suggest_rules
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
    "browsing": ["flatten", "records"],
    "comparing": ["Changes", "changes"],
    "exporting.writing": ["EXPORT_FORMATS", "export"],
    "rules.suggesting": ["Suggestion", "suggest_rules"],
    "wording": ["format_number"],
}

__all__ = [
    "EXPORT_FORMATS",
    "TRAINING_RUNS",
    "Attempt",
    "Bound",
    "Changes",
    "Check",
    "Drill",
    "Edit",
    "Example",
    "Finding",
    "InputError",
    "Profile",
    "Replay",
    "Suggestion",
    "Suspect",
    "Thresholds",
    "Verdict",
    "backtest",
    "changes",
    "export",
    "fire_drill",
    "flatten",
    "format_number",
    "judge",
    "profile",
    "records",
    "suggest_rules",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"scrapeqc.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'scrapeqc' has no attribute {name!r}")
