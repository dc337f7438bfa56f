"""Receiving a request's body, for pages and REST alike: all of it, or a refusal that says why."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.core.handlers.wsgi import LimitedStream
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from apps.accounts.access import memberships_of
from apps.accounts.errors import Invalid, ServiceError
from apps.accounts.models import Organization
from apps.runs.room import TooLarge, require_room

# Room for the boundaries and headers of the most files that a run may have.
MULTIPART_OVERHEAD = 2**20
TAIL_BYTES = 1024
WATCHED = "scrapeqc.body"

View = TypeVar("View")


class LengthRequired(ServiceError):
    status_code = 411


def takes_runs(view: View) -> View:
    """Marks an organization's page whose body is held to that organization's limits."""
    view.takes_runs = True  # type: ignore[attr-defined]
    return view


class WatchBodies(MiddlewareMixin):
    """Stands before the CSRF check, which reads a page's whole body before any view runs."""

    def process_request(self, request: HttpRequest) -> None:
        stream: Any = request._stream
        watched = _WatchedStream(stream, _declared_length(request))
        request._stream = request.META[WATCHED] = watched  # type: ignore[assignment]

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: object, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False):
            return None  # REST checks the length itself, to refuse in its own shape
        try:
            if hasattr(view, "takes_runs") and request.user.is_authenticated:
                for member in memberships_of(request.user).filter(organization__slug=kwargs["org"]):
                    check_room(request, member.organization)
            check_length(request)
        except ServiceError as error:
            if not request.accepts("text/html"):  # the upload script
                return JsonResponse({"error": error.message}, status=error.status_code)
            return HttpResponse(error.message, "text/plain", status=error.status_code)
        return None


def check_length(request: HttpRequest) -> None:
    """Call it before the body is read."""
    # Django reads a chunked body as 0 bytes, which would pass for a request with no body.
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
        raise LengthRequired("Send the body with a Content-Length header, not in chunks.")
    if _declared_length(request) > settings.SCRAPEQC_MAX_RUN_BYTES + MULTIPART_OVERHEAD:
        raise TooLarge(f"A run may hold at most {settings.SCRAPEQC_MAX_RUN_BYTES // 2**20:,} MB.")


def check_room(request: HttpRequest, organization: Organization) -> None:
    """Call it before the body is read. A close case is left to the files' exact sizes."""
    if (at_least := _declared_length(request) - MULTIPART_OVERHEAD) > 0:
        require_room(organization, at_least)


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


def skip_rest_of_body(request: HttpRequest) -> None:
    """A client that is still sending would see a broken connection instead of the answer."""
    while WATCHED in request.META and request.META[WATCHED].read(2**20):
        pass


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
