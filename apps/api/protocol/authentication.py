from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from apps.accounts.keys import authenticate_key
from apps.accounts.models import ApiKey, User


class BearerKey(BaseAuthentication):
    """Only a key opens the API. A browser's session does not, so there is no CSRF to guard."""

    def authenticate(self, request: Request) -> tuple[User, ApiKey]:
        scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send an API key in the header `Authorization: Bearer KEY`.")
        key = authenticate_key(secret.strip())
        if key is None:
            raise AuthenticationFailed("This API key is unknown or has been revoked.")
        return key.created_by.user, key


class BearerKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerKey
    name = "apiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
