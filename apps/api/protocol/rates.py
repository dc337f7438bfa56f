"""Rate limits. Each count is a small locked file, so all web processes share it.

The database would make every read a write, and the file cache cannot add one atomically.
"""

import fcntl
import math
import os
import struct
import time
import zlib

from django.conf import settings
from rest_framework.exceptions import APIException

from apps.accounts.models import ApiKey

WINDOW_SECONDS = 60
# Addresses share this many counts, so that strangers cannot fill the disk.
ADDRESS_SLOTS = 1024
_WINDOW = struct.Struct("dQ")  # when it opened, and its calls


class TooManyCalls(APIException):
    status_code = 429

    def __init__(self, cause: str, wait: int) -> None:
        super().__init__(f"{cause} Try again in {wait} s.")
        self.wait = wait


def count_call(key: ApiKey) -> None:
    limit = settings.SCRAPEQC_CALLS_PER_MINUTE
    if wait := _count(f"key-{key.pk}-{key.sha256[:8]}", limit):
        raise TooManyCalls(f"An API key may make {limit:,} calls a minute.", wait)


def count_bad_key(address: str) -> None:
    """A good key is never held up by this: behind a proxy, all clients have one address."""
    slot = zlib.crc32(address.encode()) % ADDRESS_SLOTS
    if wait := _count(f"address-{slot}", settings.SCRAPEQC_BAD_KEYS_PER_MINUTE):
        raise TooManyCalls("Too many calls with a missing, unknown or revoked API key.", wait)


def _count(name: str, limit: int) -> int:
    """Count one call. Gives the seconds to wait if it is over the limit, or else 0."""
    if limit <= 0:
        return 0
    folder = settings.SCRAPEQC_HOME / "rates"
    folder.mkdir(mode=0o700, exist_ok=True)
    file = os.open(folder / name, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        now = time.time()
        opened, calls = _WINDOW.unpack(os.pread(file, _WINDOW.size, 0).ljust(_WINDOW.size, b"\0"))
        if not 0 <= now - opened < WINDOW_SECONDS:
            opened, calls = now, 0
        if calls >= limit:
            return max(1, math.ceil(opened + WINDOW_SECONDS - now))
        os.pwrite(file, _WINDOW.pack(opened, calls + 1), 0)
        return 0
    finally:
        os.close(file)
