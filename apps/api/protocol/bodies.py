"""Reading a request's body: all of it, or a refusal that says why not."""

from collections.abc import Mapping
from typing import IO, Any, cast

from django.conf import settings
from django.utils.http import parse_header_parameters
from rest_framework import parsers, serializers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request

from apps.api.protocol.errors import LengthRequired, TooLarge

# Room for the boundaries and headers of the most files that a run may have.
MULTIPART_OVERHEAD = 2**20


def check_length(request: Request) -> None:
    # Django reads a chunked body as 0 bytes, which would pass for a call with no body.
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower():
        raise LengthRequired("Send the body with a Content-Length header, not in chunks.")
    if _declared_length(request) > settings.SCRAPEQC_MAX_RUN_BYTES + MULTIPART_OVERHEAD:
        raise TooLarge(f"A run may hold at most {settings.SCRAPEQC_MAX_RUN_BYTES // 2**20:,} MB.")


class JsonParser(parsers.JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        try:
            body: object = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError("The body's JSON is nested too deeply.") from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        return body


class FormParser(parsers.FormParser):
    """Gives what the same body in JSON would: DRF takes a form's absent checkbox for false."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context
        form = super().parse(stream, media_type, parser_context)
        _require_whole(stream.tell(), parser_context["request"])
        if next(iter(form), "").lstrip().startswith("{"):  # curl -d calls any body a form
            raise ParseError("This looks like JSON. Send it with Content-Type: application/json.")
        return {name: values if len(values) > 1 else values[0] for name, values in form.lists()}


class MultipartParser(parsers.MultiPartParser):
    """Django takes a body that stops early for a whole one, and drops its last file."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert media_type and parser_context
        watched = _WatchedStream(stream)
        parsed = super().parse(cast(IO[bytes], watched), media_type, parser_context)
        _require_whole(watched.length, parser_context["request"])
        boundary = parse_header_parameters(media_type)[1]["boundary"]
        if f"--{boundary}--".encode() not in watched.tail:
            raise ParseError("The upload lacks its closing boundary, so it may have been cut off.")
        return parsed


class BodySerializer(serializers.Serializer[Any]):
    """Refuses a name that it does not know: a misspelt one would otherwise be dropped unseen.

    Read-only names are let through, so that what GET gave can be edited and sent back.
    """

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [n for n in data if n not in self.fields]):
            known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            raise ValidationError({name: [f"Unknown name. Use: {known}."] for name in unknown})
        return super().to_internal_value(data)


class _WatchedStream:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.length = 0
        self.tail = b""

    def read(self, size: int = -1) -> bytes:
        try:
            chunk = self._stream.read(size)
        except OSError:  # the client hung up, which the lengths will show
            return b""
        self.length += len(chunk)
        self.tail = (self.tail + chunk[-1024:])[-1024:]
        return chunk


def _require_whole(received: int, request: Request) -> None:
    if received < (declared := _declared_length(request)):
        raise ParseError(
            f"The body was cut off after {received:,} of {declared:,} bytes. "
            "Nothing was stored; send it again."
        )


def _declared_length(request: Request) -> int:
    length = request.META.get("CONTENT_LENGTH") or ""
    return int(length) if str(length).isdecimal() else 0
