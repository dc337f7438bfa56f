from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from apps.accounts.keys import authenticate_key
from apps.accounts.models import ApiKey, User
from apps.api.protocol.rates import count_bad_key, count_call


class BearerKey(BaseAuthentication):
    """Only a key opens the API. A browser's session does not, so there is no CSRF to guard."""

    def authenticate(self, request: Request) -> tuple[User, ApiKey]:
        scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
        is_bearer = scheme.lower() == "bearer"
        if is_bearer and (key := authenticate_key(secret.strip())):
            count_call(key)
            return key.created_by.user, key
        count_bad_key(request.META.get("REMOTE_ADDR", ""))
        if is_bearer:
            raise AuthenticationFailed("This API key is unknown or has been revoked.")
        raise AuthenticationFailed("Send an API key in the header `Authorization: Bearer KEY`.")


class BearerKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerKey
    name = "apiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
