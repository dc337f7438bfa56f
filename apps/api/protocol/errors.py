"""The one shape of every refusal: {"error": {"code", "message", "fields"}}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.settings import api_settings

from apps.accounts.errors import Invalid, ServiceError
from apps.accounts.outages import outage_behind
from apps.api.protocol.rates import TooManyCalls

logger = logging.getLogger(__name__)

CODES = {
    400: "invalid",
    401: "unauthorized",
    402: "storage_limit",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "wrong_state",
    410: "files_removed",
    411: "length_required",
    413: "too_large",
    415: "unsupported_media_type",
    429: "rate_limited",
    500: "server_error",
    503: "busy",
    507: "disk_full",
}


class ErrorDetailSerializer(serializers.Serializer[Any]):
    code = serializers.ChoiceField(list(CODES.values()))
    message = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        # A serializer cannot declare a field under the name of its own `fields`.
        messages = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"fields": serializers.DictField(child=messages)}


class ErrorSerializer(serializers.Serializer[Any]):
    error = ErrorDetailSerializer()


def error_body(
    status: int, message: str, fields: dict[str, list[str]] | None = None
) -> dict[str, Any]:
    return {
        "error": {"code": CODES.get(status, "error"), "message": message, "fields": fields or {}}
    }


def refusal(error: Exception) -> Response:
    if outage := outage_behind(error):
        logger.error("A REST call met an outage: %r", error)
        body = error_body(outage.status_code, outage.message)
        return Response(body, outage.status_code, headers={"Retry-After": str(outage.retry_after)})
    status, message, fields = _explain(error)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, TooManyCalls):
        headers["Retry-After"] = str(error.wait)
    return Response(error_body(status, message, fields), status=status, headers=headers)


@csrf_exempt
def no_such_call(request: HttpRequest) -> JsonResponse:
    hint = "The calls are listed at /api/v1/docs/."
    if not request.path.endswith("/"):
        hint = "Every call's address ends with a slash."
    return JsonResponse(error_body(404, f"There is no call at {request.path}. {hint}"), status=404)


def _explain(error: Exception) -> tuple[int, str, dict[str, list[str]]]:
    match error:
        case Invalid(field=str(field)):
            return 400, error.message, {field: [error.message]}
        case ServiceError():
            return error.status_code, error.message, {}
        case exceptions.ValidationError():
            problems = list(_problems(error.detail))
            fields: dict[str, list[str]] = {}
            for name, text in problems:
                if name:
                    fields.setdefault(name, []).append(text)
            sentences = [f"{name}: {text}" if name else text for name, text in problems[:5]]
            return 400, " ".join(sentences), fields
        case exceptions.APIException():
            return error.status_code, str(error.detail), {}
        case Http404():
            return 404, str(error) or "Not found.", {}
        case RequestDataTooBig():
            limit = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) // 2**20
            return 413, f"Apart from files, a body may hold at most {limit} MB.", {}
        case TooManyFilesSent():
            message = f"A run may have at most {settings.SCRAPEQC_MAX_RUN_FILES:,} files."
            return 400, message, {"file": [message]}
        case SuspiciousOperation():
            return 400, str(error), {}
    logger.error("A REST call failed", exc_info=error)
    return 500, "The portal failed to answer. The cause is in its log.", {}


def _problems(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Flatten nested errors to (dotted name, message); the name is empty for the whole body."""
    if isinstance(detail, dict):
        for name, inner in detail.items():
            whole = name == api_settings.NON_FIELD_ERRORS_KEY
            yield from _problems(inner, path if whole else (*path, str(name)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, path)
    else:
        yield ".".join(path), str(detail)
