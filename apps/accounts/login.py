from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import AddEmailForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False


class ClosedAddEmailForm(AddEmailForm):  # type: ignore[misc]
    """Members are added by address, so nobody may give themselves one that is not theirs."""

    def clean_email(self) -> str:
        raise ValidationError("Only staff can change the address that you log in with.")
