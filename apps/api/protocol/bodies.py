"""Reading a request's body: all of it, or a refusal that says why not."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework import parsers, serializers
from rest_framework.exceptions import ParseError, ValidationError

from apps.runs.receiving import require_whole_body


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
        require_whole_body(parser_context["request"])
        if next(iter(form), "").lstrip().startswith("{"):  # curl -d calls any body a form
            raise ParseError("This looks like JSON. Send it with Content-Type: application/json.")
        return _plain(form.lists())


class MultipartParser(parsers.MultiPartParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context
        parsed = super().parse(stream, media_type, parser_context)
        require_whole_body(parser_context["request"])
        return parsed


class MultipartFormParser(MultipartParser):
    """For a call that stores no files: gives what the same form would if it were URL-encoded."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        parsed = super().parse(stream, media_type, parser_context)
        files = [(name, [text_of(file) for file in sent]) for name, sent in parsed.files.lists()]
        return _plain([*parsed.data.lists(), *files])


def _plain(form: Iterable[tuple[str, list[Any]]]) -> dict[str, Any]:
    return {name: values if len(values) > 1 else values[0] for name, values in form}


def text_of(file: IO[bytes]) -> str:
    """A file or a body that stands for text, under the limit of any other text."""
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if len(content := file.read(limit + 1)) > limit:
        raise RequestDataTooBig
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ParseError(f"{getattr(file, 'name', 'The body')} is not UTF-8 text.") from None


def from_json(text: str) -> Any:
    """What a form's text holds as JSON or, for the caller to refuse, the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


class BodySerializer(serializers.Serializer[Any]):
    """Refuses a name that it does not know: a misspelt one would otherwise be dropped unseen.

    Read-only names are let through, so that what GET gave can be edited and sent back.
    """

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [n for n in data if n not in self.fields]):
            known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            raise ValidationError({name: [f"Unknown name. Use: {known}."] for name in unknown})
        return super().to_internal_value(data)
