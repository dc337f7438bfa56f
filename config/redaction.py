"""Keeps secrets out of the log, whichever library wrote the line and in whichever format."""

import json
import logging
import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, TextIO
from urllib.parse import quote

from django.conf import settings

HIDDEN = "[hidden]"
SECRET_VARIABLE = re.compile(r"(SCRAPEQC_|AWS_|ANYMAIL_|PG)\w*(KEY|KEY_ID|SECRET|TOKEN|PASSWORD)")
# Hiding a shorter text wherever it stands would garble the log, and so give the text away.
SHORTEST_VALUE = 6
# The group is kept. None takes a quote or a backslash, so a line of JSON stays one.
SHAPES = [
    re.compile(shape)
    for shape in (
        r"(sqc_)[\w-]{20,}",
        r"(whsec_)[\w+/=]{20,}",
        r"(Bearer )[\w.~+/=-]{16,}",
        r"(invitations(?:/|%2F))[\w-]{20,}",
        r"((?:reset(?:/|%2F)key|confirm-email)(?:/|%2F))[\w:-]{20,}",
        r"""(://[^\s/:"\\]*:)[^\s/"\\]+(?=@)""",
        r"""(with url: |hooks\.slack\.com/)[^\s"\\]+""",  # urllib3's errors quote a webhook's path
        r"((?:Signature|Credential|Security-Token)=)[\w%/+=.-]+",
    )
]


def redact(text: str) -> str:
    for value in _configured_secrets():
        text = text.replace(value, HIDDEN)
    for shape in SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return text


class RedactingHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """A filter would see neither the traceback's text nor the fields that a formatter adds."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class RedactingStream:
    """For what is printed and not logged, such as the traceback of a process that dies."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(redact(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@cache
def _configured_secrets() -> list[str]:
    """Each as it is, and as a URL, a traceback or JSON would spell it. The longest come first."""
    values = [
        settings.SECRET_KEY,
        *settings.SECRET_KEY_FALLBACKS,
        settings.DATABASES["default"].get("PASSWORD"),
        settings.EMAIL_HOST_PASSWORD,
        *(value for name, value in os.environ.items() if SECRET_VARIABLE.fullmatch(name)),
    ]
    spellings = {
        spelling
        for value in map(str, filter(None, values))
        if len(value) >= SHORTEST_VALUE
        for printed in (value, repr(value)[1:-1], quote(value, safe="", errors="replace"))
        for spelling in (printed, json.dumps(printed)[1:-1])
    }
    return sorted(spellings, key=len, reverse=True)
