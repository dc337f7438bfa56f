import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import AddEmailForm
from anymail.exceptions import AnymailError
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_reset_password_from_key_url(self, key: str) -> str:
        path: str = urlsplit(super().get_reset_password_from_key_url(key)).path
        return settings.SCRAPEQC_URL + path

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except (OSError, AnymailError) as error:
            # An error page would tell a stranger that this address has a login.
            logger.error("Mail to %s was not sent (%s).", email, error)


class ClosedAddEmailForm(AddEmailForm):  # type: ignore[misc]
    """Members are added by address, so nobody may give themselves one that is not theirs."""

    def clean_email(self) -> str:
        raise ValidationError("Only staff can change the address that you log in with.")
