"""Calls to the REST API, repeated for as long as repeating may help."""

import hashlib
import logging
import random
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import requests

from scrapeqc.disk import causes
from scrapeqc.wording import printable

logger = logging.getLogger("scrapeqc")

# Seconds to connect, and to wait for each next byte.
TIMEOUTS = (10, 120)
LONGEST_PAUSE = 30


class PortalError(Exception):
    """The portal refused a call, or could not be reached. The message names the cause."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unreachable(PortalError):
    """No answer, or one that says to try later."""


class Connection:
    def __init__(self, url: str, api_key: str, patience: float) -> None:
        self.url, self.patience = url, patience
        self.fingerprint = hashlib.sha256(f"{url} {api_key}".encode()).hexdigest()
        self._api_key = api_key
        self._not_before = 0.0

    def get(self, path: str) -> Any:
        return self._call("GET", path, None)

    def post(
        self,
        path: str,
        body: Any,
        *,
        key: str | None,
        content_type: str = "application/json",
        stop: threading.Event | None = None,
    ) -> Any:
        """`stop` ends the retries early."""
        headers = {"Content-Type": content_type} | ({"Idempotency-Key": key} if key else {})
        return self._call("POST", path, stop, data=body, headers=headers)

    def _call(self, method: str, path: str, stop: threading.Event | None, **request: Any) -> Any:
        stop = stop or threading.Event()
        failure = Unreachable(f"{self.url} asked for a pause")
        deadline, pause, backoff = None, 0.0, 0.5
        while True:
            pause = max(pause, self._not_before - time.monotonic())
            if pause > 0:
                deadline = deadline or time.monotonic() + self.patience
                if time.monotonic() + pause > deadline:
                    raise failure
                logger.info("%s; trying again in %.1f s", failure, pause)
                if stop.wait(pause):
                    raise failure
            try:
                return self._call_once(method, path, request)
            except Unreachable as error:
                failure = error
            # The jitter keeps forks from all coming back at the same moment.
            pause, backoff = backoff * random.uniform(0.5, 1), min(2 * backoff, LONGEST_PAUSE)

    def _call_once(self, method: str, path: str, request: dict[str, Any]) -> Any:
        try:
            response = requests.request(
                method,
                f"{self.url}/api/v1/{path}",
                auth=self._authorize,
                timeout=TIMEOUTS,
                allow_redirects=False,  # A redirected POST would become a GET.
                **request,
            )
        except requests.RequestException as error:
            raise Unreachable(f"no answer from {self.url} ({_root_cause(error)})") from error
        status = response.status_code
        if status == 204:
            return None
        if status < 300:
            with suppress(ValueError):
                return response.json()
        message = f"{self.url} answered {status}: {_explanation(response)}"
        if status in (408, 429) or status >= 500:
            self._not_before = time.monotonic() + _retry_after(response)
            raise Unreachable(message, status)
        raise PortalError(message, status)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, since requests lets ~/.netrc replace a plain header."""
        request.headers["Authorization"] = f"Bearer {self._api_key}"
        return request


def _root_cause(error: BaseException) -> str:
    *_, root = causes(error)
    return printable(str(root))


def _explanation(response: requests.Response) -> str:
    if response.is_redirect:
        return f"it has moved to {printable(response.headers['Location'])}; correct SCRAPEQC_URL"
    try:
        return printable(response.json()["error"]["message"], 1000).removesuffix(".")
    except (ValueError, KeyError, TypeError):
        return f"{response.reason}, but not as a ScrapeQC portal does"


def _retry_after(response: requests.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
