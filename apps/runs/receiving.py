"""Receiving a request's body, for pages and REST alike: all of it, or a refusal that says why."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import LimitedStream
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from apps.accounts.errors import Invalid, ServiceError

# Room for the boundaries and headers of the most files that a run may have.
MULTIPART_OVERHEAD = 2**20
TAIL_BYTES = 1024
WATCHED = "scrapeqc.body"


class LengthRequired(ServiceError):
    status_code = 411


class TooLarge(ServiceError):
    status_code = 413


class WatchBodies(MiddlewareMixin):
    """Stands before the CSRF check, which reads a page's whole body before any view runs."""

    def process_request(self, request: HttpRequest) -> None:
        stream: Any = request._stream
        watched = _WatchedStream(stream, _declared_length(request))
        request._stream = request.META[WATCHED] = watched  # type: ignore[assignment]

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: object
    ) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False):
            return None  # REST checks the length itself, to refuse in its own shape
        try:
            check_length(request)
        except ServiceError as error:
            return HttpResponse(error.message, "text/plain", status=error.status_code)
        return None


def check_length(request: HttpRequest) -> None:
    """Call it before the body is read."""
    # Django reads a chunked body as 0 bytes, which would pass for a request with no body.
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
        raise LengthRequired("Send the body with a Content-Length header, not in chunks.")
    if _declared_length(request) > settings.SCRAPEQC_MAX_RUN_BYTES + MULTIPART_OVERHEAD:
        raise TooLarge(f"A run may hold at most {settings.SCRAPEQC_MAX_RUN_BYTES // 2**20:,} MB.")


def require_whole_body(request: HttpRequest) -> None:
    """Call it after parsing: Django takes a body that stops early for a whole one."""
    body: _WatchedStream = request.META[WATCHED]
    if body.received < (declared := _declared_length(request)):
        raise Invalid(
            f"The body was cut off after {body.received:,} of {declared:,} bytes. "
            "Nothing was stored; send it again."
        )
    boundary = (request.content_params or {}).get("boundary")
    if boundary and f"--{boundary}--".encode() not in body.tail:
        raise Invalid("The upload lacks its closing boundary, so it may have been cut off.")


class _WatchedStream(LimitedStream):
    received = 0
    tail = b""

    def read(self, size: int | None = -1, /) -> bytes:
        try:
            chunk = super().read(size)
        except OSError:  # the client hung up, which the lengths will show
            return b""
        self.received += len(chunk)
        self.tail = (self.tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
        return chunk


def _declared_length(request: HttpRequest) -> int:
    length = str(request.META.get("CONTENT_LENGTH") or "")
    return int(length) if length.isdecimal() else 0
