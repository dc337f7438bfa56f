"""Sends runs to a portal. Loads neither Django nor DuckDB."""

from scrapeqc.client.connection import PortalError, Unreachable
from scrapeqc.client.live import LiveRun
from scrapeqc.client.portal import Client
from scrapeqc.client.results import Result

__all__ = ["Client", "LiveRun", "PortalError", "Result", "Unreachable"]
