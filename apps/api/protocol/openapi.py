from typing import Any

from drf_spectacular import openapi
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from apps.api.protocol import idempotency
from apps.api.protocol.errors import ErrorSerializer


class AutoSchema(openapi.AutoSchema):
    """Adds what every call shares: the error shape and, on a POST, Idempotency-Key."""

    def get_override_parameters(self) -> list[Any]:
        if self.method != "POST":
            return []
        about = "Any unique text. A repeat with the same text is done once."
        return [OpenApiParameter(idempotency.HEADER, str, "header", description=about)]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        refused = OpenApiResponse(ErrorSerializer, "Refused, and nothing was changed.")
        error = self._get_response_for_code(refused, "4XX", ["application/json"])  # type: ignore[no-untyped-call]
        return {**super()._get_response_bodies(direction), "4XX": error}
