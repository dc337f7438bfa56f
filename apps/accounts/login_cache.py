from collections.abc import Callable
from typing import Any

from django import db
from django.core.cache.backends.db import DatabaseCache
from django.db import transaction

from apps.accounts.outages import outage_behind


class LoginCache(DatabaseCache):
    """Django passes over a failed write, which allauth would report as too many attempts."""

    def _base_set(self, *args: Any, **kwargs: Any) -> Any:
        # The outer transaction makes the commit ours, which is when SQLite finds its disk full.
        with transaction.atomic(), db.connection.execute_wrapper(_raise_outages):
            return super()._base_set(*args, **kwargs)  # type: ignore[misc]


def _raise_outages(execute: Callable[..., Any], *query: Any) -> Any:
    try:
        return execute(*query)
    except db.Error as error:
        if outage := outage_behind(error):
            raise outage from error
        raise
