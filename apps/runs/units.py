"""The unit in which a judged metric is shown."""

import scrapeqc
from scrapeqc.verdicts.signals import SIGNALS


def unit_of(check: scrapeqc.Check) -> str:
    """A further metric's name ends in its signal's, unless it is the share of a category."""
    ending = check.metric.rpartition(":")[2].rpartition("/")[2]
    return "%" if check.evidence and SIGNALS.get(ending, SIGNALS["category"]).percent else ""
