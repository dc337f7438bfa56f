"""The API's rate limits: for a key, for its organization, and for an address with no good key."""

import zlib

from django.conf import settings
from rest_framework.exceptions import APIException

from apps.accounts.call_counts import count, count_name
from apps.accounts.limits import limits_of
from apps.accounts.models import ApiKey

# Addresses share this many counts, so that strangers cannot fill the database.
ADDRESS_SLOTS = 1024


class TooManyCalls(APIException):
    status_code = 429

    def __init__(self, cause: str, wait: int) -> None:
        super().__init__(f"{cause} Try again in {wait} s.")
        self.wait = wait


def count_call(key: ApiKey) -> None:
    """The key's own limit comes first, so that calls past it cost the other keys nothing."""
    per_key = settings.SCRAPEQC_CALLS_PER_MINUTE
    if wait := count(f"key-{key.pk}-{key.sha256[:8]}", per_key):
        raise TooManyCalls(f"An API key may make {per_key:,} calls a minute.", wait)
    shared = limits_of(key.organization).calls_per_minute
    if wait := count(count_name(key.organization), shared):
        cause = f"This organization may make {shared:,} calls a minute, with all its keys together."
        raise TooManyCalls(cause, wait)


def count_bad_key(address: str) -> None:
    """A good key is never held up by this: behind a proxy, all clients have one address."""
    slot = zlib.crc32(address.encode()) % ADDRESS_SLOTS
    if wait := count(f"address-{slot}", settings.SCRAPEQC_BAD_KEYS_PER_MINUTE):
        raise TooManyCalls("Too many calls with a missing, unknown or revoked API key.", wait)
