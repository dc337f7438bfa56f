"""The form of the log: plain text for a person, or a JSON object on each line for a collector."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from pythonjsonlogger.json import JsonFormatter

from config.redaction import RedactingStream

_fields: ContextVar[dict[str, Any] | None] = ContextVar("log_fields", default=None)


@contextmanager
def log_fields(**fields: Any) -> Iterator[None]:
    """Add the fields to every JSON line that is logged inside the block."""
    token = _fields.set((_fields.get() or {}) | fields)
    try:
        yield
    finally:
        _fields.reset(token)


class JsonLines(JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name", "message", "process"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )

    def add_fields(
        self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]
    ) -> None:
        super().add_fields(log_data, record, message_dict)
        # Django attaches the request, whose text shows the URL with any token in it. It logs
        # refusals once the middleware has returned, so their id has to come from the request.
        if request_id := getattr(log_data.pop("request", None), "id", None):
            log_data["request_id"] = request_id
        for name, value in (_fields.get() or {}).items():
            log_data.setdefault(name, value)


class _LoggedStream(io.TextIOBase):
    unfinished = ""

    def write(self, text: str) -> int:
        *lines, self.unfinished = (self.unfinished + text).split("\n")
        for line in filter(str.strip, lines):
            logging.getLogger("stderr").error("%s", line)
        return len(text)


def log_stray_output() -> None:
    """Treat as the log what Python prints by itself, such as a dying process's traceback."""
    if settings.SCRAPEQC_LOG_FORMAT != "json":
        sys.stderr = RedactingStream(sys.stderr)
        return
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # or a log that cannot be written would report that to itself
    sys.stderr = _LoggedStream()
