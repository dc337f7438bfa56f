"""ScrapeQC's engine: measures a scraper's runs, learns the good ones, and judges the next.

Names are imported on first use, so that importing the package loads neither DuckDB nor numpy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapeqc.browsing import flatten, records
    from scrapeqc.checking import Checked, check, validate
    from scrapeqc.comparing import Changes, changes
    from scrapeqc.drill.running import Attempt, Drill, fire_drill
    from scrapeqc.entities.exporting import export_entities
    from scrapeqc.entities.model import EntityMemory, Resolution
    from scrapeqc.entities.resolving import resolve
    from scrapeqc.errors import InputError
    from scrapeqc.exporting.writing import EXPORT_FORMATS, export
    from scrapeqc.profiling.measure import profile
    from scrapeqc.profiling.model import Profile
    from scrapeqc.rules.loading import load_rules, parse_rules
    from scrapeqc.rules.mistakes import RulesError
    from scrapeqc.rules.model import Rule, Rules
    from scrapeqc.rules.results import Test, Tests
    from scrapeqc.rules.suggesting import Suggestion, suggest_rules
    from scrapeqc.verdicts.backtest import Replay, backtest
    from scrapeqc.verdicts.judging import judge
    from scrapeqc.verdicts.results import Check, Example, Finding, Verdict
    from scrapeqc.verdicts.thresholds import TRAINING_RUNS, Bound, Edit, Suspect, Thresholds
    from scrapeqc.verdicts.training import train
    from scrapeqc.wording import format_number

_MODULES = {
    "drill.running": ["Attempt", "Drill", "fire_drill"],
    "checking": ["Checked", "check", "validate"],
    "rules.loading": ["load_rules", "parse_rules"],
    "rules.mistakes": ["RulesError"],
    "rules.model": ["Rule", "Rules"],
    "rules.results": ["Test", "Tests"],
    "entities.model": ["EntityMemory", "Resolution"],
    "entities.resolving": ["resolve"],
    "entities.exporting": ["export_entities"],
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
    "Checked",
    "Drill",
    "Edit",
    "EntityMemory",
    "Example",
    "Finding",
    "InputError",
    "Profile",
    "Replay",
    "Resolution",
    "Rule",
    "Rules",
    "RulesError",
    "Suggestion",
    "Suspect",
    "Test",
    "Tests",
    "Thresholds",
    "Verdict",
    "backtest",
    "changes",
    "check",
    "export",
    "export_entities",
    "fire_drill",
    "flatten",
    "format_number",
    "judge",
    "load_rules",
    "parse_rules",
    "profile",
    "records",
    "resolve",
    "suggest_rules",
    "train",
    "validate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"scrapeqc.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'scrapeqc' has no attribute {name!r}")
