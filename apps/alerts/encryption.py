"""Text that is stored encrypted, under a key that is derived from the portal's secret key."""

import base64
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac


class Unreadable(str):
    """An empty text for a value that no present key opens. Saving its row keeps that value."""

    stored: str


class EncryptedText(models.TextField):
    """It cannot be searched: the same text is stored differently each time."""

    def get_prep_value(self, value: Any) -> Any:
        if isinstance(value, Unreadable):
            return value.stored
        return value and _cipher().encrypt(value.encode()).decode()

    def from_db_value(self, stored: str, *_: Any) -> str:
        try:
            return stored and _cipher().decrypt(stored.encode()).decode()
        except InvalidToken:
            # An error here would stop every list of webhooks, and the posting of all the others.
            unreadable = Unreadable()
            unreadable.stored = stored
            return unreadable


def _cipher() -> MultiFernet:
    keys = (
        salted_hmac("scrapeqc.encrypted-text", "", secret, algorithm="sha256").digest()
        for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    )
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])
