"""Gives each request an id, and logs what came of it."""

import logging
import re
import time
import uuid
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from config.logs import log_fields

logger = logging.getLogger(__name__)

HEADER = "X-Request-ID"
PLAIN_ID = re.compile(r"[A-Za-z0-9-]{8,64}")
POLLED = ("healthz", "readyz", "metrics")


class RequestLog:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponseBase:
        given = request.headers.get(HEADER, "")
        request.id = given if PLAIN_ID.fullmatch(given) else uuid.uuid4().hex
        started = time.monotonic()
        with log_fields(request_id=request.id):
            response = self.get_response(request)
            if logger.isEnabledFor(logging.INFO):
                _log(request, response.status_code, time.monotonic() - started)
        response[HEADER] = request.id
        return response


def _log(request: HttpRequest, status: int, seconds: float) -> None:
    match = request.resolver_match
    if match and match.url_name in POLLED:
        return
    # The route's pattern and not the path, which may hold an invitation's or a reset's token.
    route = f"/{match.route}" if match else None
    # A page's request has the organization, and a call's has the API key.
    organization = getattr(getattr(request, "auth", request), "organization", None)
    run = str(match.kwargs.get("run_id", "")) if match else ""
    fields = {
        "method": request.method,
        "route": route,
        "status_code": status,
        "duration": round(seconds, 3),
        "organization": organization.slug if organization else None,
        "run": int(run) if run.isdecimal() else None,
    }
    known = {name: value for name, value in fields.items() if value is not None}
    logger.info("%s %s: %d in %.3f s", request.method, route or "-", status, seconds, extra=known)
