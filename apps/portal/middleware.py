from django.http import HttpRequest, HttpResponseBase

from apps.accounts.middleware import Handler

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    """For the portal's pages and login. Django admin and the API bring their own markup."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        match = request.resolver_match
        if match and match.view_name.startswith(("portal:", "account_")):
            response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware
